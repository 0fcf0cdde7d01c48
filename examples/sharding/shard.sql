-- Run on each shard.  See docs/sharding.md.
-- Names have their schema, since other roles may create objects on the search path.

CREATE EXTENSION IF NOT EXISTS profile;

DO $$ BEGIN
    EXECUTE pg_catalog.format(
        'CREATE TABLE fleet (shard int NOT NULL, at pg_catalog.timestamptz NOT NULL,
                             release pg_catalog.text, p %s.profile)
         WITH (parallel_workers = 4)',
        (SELECT extnamespace::pg_catalog.regnamespace
         FROM pg_catalog.pg_extension WHERE extname OPERATOR(pg_catalog.=) 'profile'));
END $$;

CREATE INDEX ON fleet (at);
