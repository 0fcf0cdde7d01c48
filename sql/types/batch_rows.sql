-- What sql/store/compact.sql and naming.sql make of a batch

CREATE TYPE profile_store_batched AS (
    s profile_symbols,
    taken int,
    fullness float8
);
COMMENT ON TYPE profile_store_batched
IS 'part of the store: the symbols of the first rows, their number, and the share of memory used';

CREATE TYPE profile_store_batch_named AS (
    s profile_symbols,
    fullness float8,
    ids bigint[],
    thins profile_thin[],
    have_changed boolean[]
);
COMMENT ON TYPE profile_store_batch_named
IS 'part of the store: the first rows of a batch with their names, and their new symbols';
