-- The results of the aggregates in sql/store/compact.sql and naming.sql

CREATE TYPE profile_store_batched AS (
    s profile_symbols,
    taken int,
    fullness float8,
    lists bytea
);
COMMENT ON TYPE profile_store_batched
IS 'part of the store: the first rows of a batch: their symbols, and their lists of stacks';

CREATE TYPE profile_store_batch_named AS (
    s profile_symbols,
    fullness float8,
    ids bigint[],
    thins profile_thin[],
    have_changed boolean[]
);
COMMENT ON TYPE profile_store_batch_named
IS 'part of the store: the first rows of a batch with their names, and their new symbols';
