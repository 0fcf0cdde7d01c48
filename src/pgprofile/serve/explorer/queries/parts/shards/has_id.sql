-- In terms that the shard's index serves: see sql/store/shard.sql.
shard = {id} >> 48 AND own_id = {id} % (1::bigint << 48)
