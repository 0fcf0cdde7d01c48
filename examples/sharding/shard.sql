-- Run on each shard, which is a store.  See docs/guide/sharding.md.
--
--     psql -v store=prod -v shard=0 -f shard.sql
--
-- The coordinator needs the shard's number in every row.

CREATE VIEW :"store".shard_profiles AS SELECT int :'shard' AS shard, * FROM :"store".profiles;
CREATE VIEW :"store".shard_rollups AS SELECT int :'shard' AS shard, * FROM :"store".rollups;
