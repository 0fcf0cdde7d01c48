-- What sql/store/compact.sql makes of a batch

CREATE TYPE profile_store_batched AS (
    s profile_symbols,
    taken int,
    fullness float8
);
COMMENT ON TYPE profile_store_batched
IS 'part of the store: the symbols of the first rows, their number, and the share of memory used';
