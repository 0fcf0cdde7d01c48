-- postgres_fdw sends a call to the shards only if its collation comes from a column.
left(service, 0) || {label}
