-- Run on the coordinator, which holds no rows of its own.  See docs/sharding.md.
-- Names have their schema, since other roles may create objects on the search path.

CREATE EXTENSION IF NOT EXISTS profile;
CREATE EXTENSION IF NOT EXISTS postgres_fdw;

-- By LIST, so that GROUP BY shard gives exactly one group per shard.
DO $$ BEGIN
    EXECUTE pg_catalog.format(
        'CREATE TABLE fleet (shard int NOT NULL, at pg_catalog.timestamptz NOT NULL,
                             release pg_catalog.text, p %s.profile)
         PARTITION BY LIST (shard)',
        (SELECT extnamespace::pg_catalog.regnamespace
         FROM pg_catalog.pg_extension WHERE extname OPERATOR(pg_catalog.=) 'profile'));
END $$;

CREATE PROCEDURE add_shard(shard int, host pg_catalog.text, port int, dbname pg_catalog.text,
                           role pg_catalog.text, password pg_catalog.text)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    name pg_catalog.text := pg_catalog.concat('shard_', shard);
BEGIN
    -- "extensions" lets our functions run on the shard.  The tuple cost tells the planner
    -- that a profile is dear to send; "async_capable" makes the shards work at once.
    EXECUTE pg_catalog.format($sql$
        CREATE SERVER %I FOREIGN DATA WRAPPER postgres_fdw
        OPTIONS (host %L, port %L, dbname %L,
                 extensions 'profile', fdw_tuple_cost '100', async_capable 'true')
    $sql$, name, host, port, dbname);
    EXECUTE pg_catalog.format(
        'CREATE USER MAPPING FOR CURRENT_USER SERVER %I OPTIONS (user %L, password %L)',
        name, role, password);
    EXECUTE pg_catalog.format(
        'CREATE FOREIGN TABLE %1$I PARTITION OF fleet FOR VALUES IN (%2$s)
         SERVER %1$I OPTIONS (table_name %3$L)', name, shard, 'fleet');
END $$;
