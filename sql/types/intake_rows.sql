-- The results of the functions in sql/store/intake.sql and counters.sql

CREATE TYPE profile_store_added AS (
    stored bigint,
    restarted boolean,
    rejected bigint,
    rejection text
);
COMMENT ON TYPE profile_store_added
IS 'part of the store: rows added, whether counters restarted, and what was left out';

CREATE TYPE profile_store_gained AS (
    gain profile,
    restarted boolean
);
COMMENT ON TYPE profile_store_gained IS 'part of the store: what to store of a snapshot';
