-- Run on the coordinator, which holds no rows of its own.  See docs/guide/sharding.md.
-- Names have their schema, since other roles may create objects on the search path.

CREATE EXTENSION IF NOT EXISTS profile;
CREATE EXTENSION IF NOT EXISTS postgres_fdw;
CREATE SCHEMA fleet;

-- The columns of a store's two views.  By LIST, so that GROUP BY shard gives exactly one
-- group per shard.
DO $$ BEGIN
    SET LOCAL search_path = pg_catalog, pg_temp;
    EXECUTE format($sql$
        CREATE TABLE fleet.profiles (
            shard int NOT NULL, id bigint, at timestamptz, service text, kind text, tags jsonb,
            p %1$s.profile
        ) PARTITION BY LIST (shard);
        CREATE TABLE fleet.rollups (
            shard int NOT NULL, period text, at timestamptz, service text, kind text, tags jsonb,
            tag_keys text[], metrics text[], detail text, profiles bigint, first_at timestamptz,
            last_at timestamptz, p %1$s.profile
        ) PARTITION BY LIST (shard)
    $sql$, (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'profile'));
END $$;

CREATE PROCEDURE fleet.add_shard(shard int, host pg_catalog.text, port int, dbname pg_catalog.text,
                                 store pg_catalog.text, role pg_catalog.text,
                                 password pg_catalog.text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    server text := 'shard_' || shard;
    view text;
BEGIN
    -- "extensions" lets our functions run on the shard.  The tuple cost tells the planner
    -- that a profile is dear to send; "async_capable" makes the shards work at once.
    EXECUTE format($sql$
        CREATE SERVER %I FOREIGN DATA WRAPPER postgres_fdw
        OPTIONS (host %L, port %L, dbname %L,
                 extensions 'profile', fdw_tuple_cost '100', async_capable 'true')
    $sql$, server, host, port, dbname);
    EXECUTE format('CREATE USER MAPPING FOR CURRENT_USER SERVER %I OPTIONS (user %L, password %L)',
                   server, role, password);
    FOREACH view IN ARRAY ARRAY['profiles', 'rollups'] LOOP
        EXECUTE format('CREATE FOREIGN TABLE fleet.%I PARTITION OF fleet.%I FOR VALUES IN (%s)
                        SERVER %I OPTIONS (schema_name %L, table_name %L)',
                       view || '_' || shard, view, shard, server, store, 'shard_' || view);
    END LOOP;
END $$;
