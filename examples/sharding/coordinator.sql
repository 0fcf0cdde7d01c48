-- Run on the coordinator, which holds no rows of its own.  See docs/sharding.md.

CREATE EXTENSION IF NOT EXISTS profile;
CREATE EXTENSION IF NOT EXISTS postgres_fdw;

-- By LIST, so that GROUP BY shard gives exactly one group per shard.
CREATE TABLE fleet (shard int NOT NULL, at timestamptz NOT NULL, release text, p profile)
PARTITION BY LIST (shard);

CREATE PROCEDURE add_shard(shard int, host text, port int, dbname text, role text, password text)
LANGUAGE plpgsql AS $$
DECLARE
    name text := 'shard_' || shard;
BEGIN
    -- "extensions" lets our functions run on the shard.  The tuple cost tells the planner
    -- that a profile is dear to send; "async_capable" makes the shards work at once.
    EXECUTE format($sql$
        CREATE SERVER %I FOREIGN DATA WRAPPER postgres_fdw
        OPTIONS (host %L, port %L, dbname %L,
                 extensions 'profile', fdw_tuple_cost '100', async_capable 'true')
    $sql$, name, host, port, dbname);
    EXECUTE format('CREATE USER MAPPING FOR CURRENT_USER SERVER %I OPTIONS (user %L, password %L)',
                   name, role, password);
    EXECUTE format('CREATE FOREIGN TABLE %1$I PARTITION OF fleet FOR VALUES IN (%2$s)
                    SERVER %1$I OPTIONS (table_name %3$L)', name, shard, 'fleet');
END $$;
