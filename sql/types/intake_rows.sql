-- What sql/store/intake.sql tells the server, where that is more than a count

CREATE TYPE profile_store_added AS (
    stored bigint,
    event_id text,
    restarted boolean
);
COMMENT ON TYPE profile_store_added
IS 'part of the store: the rows added, a Sentry profile''s id, and whether counters restarted';
