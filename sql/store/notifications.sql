-- What each receiver of findings has been told, and what it is to be sent next
--
-- A receiver is an Alertmanager or a webhook.  The server sends it a message in one transaction:
--
--     profile_store_take_receiver   keeps other servers from sending to it
--     profile_store_next_message    returns the body to post, and records it as sent
--       or profile_store_next_alerts
--
-- It commits when the receiver has taken the body.  Otherwise, or if the server is killed, the
-- record is rolled back and the same findings are due again.

CREATE OR REPLACE FUNCTION profile_store_notifications(store regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET client_min_messages = warning
AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE $sql$

CREATE TABLE IF NOT EXISTS receivers (
    name text PRIMARY KEY,
    added_at timestamptz NOT NULL DEFAULT now(),
    paused_until timestamptz NOT NULL DEFAULT '-infinity',
    rested_at timestamptz NOT NULL DEFAULT '-infinity'
);
COMMENT ON TABLE receivers IS 'the Alertmanagers and webhooks that servers send findings to';
COMMENT ON COLUMN receivers.name IS 'its type and a hash of its URL';
COMMENT ON COLUMN receivers.paused_until IS 'the end of the pause that it has asked for';
COMMENT ON COLUMN receivers.rested_at IS 'when a webhook may get a whole burst of messages again';

CREATE TABLE IF NOT EXISTS notifications (
    finding_id bigint REFERENCES watch_findings ON DELETE CASCADE,
    receiver text REFERENCES receivers ON DELETE CASCADE,
    state text NOT NULL,
    first_name text NOT NULL,
    PRIMARY KEY (finding_id, receiver)
);
COMMENT ON TABLE notifications IS 'the state of each finding that a receiver was last told of';
COMMENT ON COLUMN notifications.first_name IS 'the finding''s name when it was first sent';

    $sql$;
END $function$;
COMMENT ON FUNCTION profile_store_notifications(regnamespace)
IS 'part of the store: create the tables that record which findings were sent';

-- There is no row for a store that has not been upgraded.
CREATE OR REPLACE FUNCTION profile_store_count_findings(store text)
RETURNS TABLE (open bigint, muted bigint, resolved bigint)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM @extschema@.profile_store_enter(store);
    IF has_table_privilege(to_regclass('findings'), 'SELECT') THEN
        RETURN QUERY
        SELECT count(*) FILTER (WHERE state = 'open'), count(*) FILTER (WHERE state = 'muted'),
               count(*) FILTER (WHERE state = 'resolved')
        FROM findings;
    END IF;
END $function$;
COMMENT ON FUNCTION profile_store_count_findings(text)
IS 'part of the store: the number of findings in each state';

-- Returns false for a store that has not been upgraded, which has no findings either.
CREATE OR REPLACE FUNCTION profile_store_add_receiver(store text, receiver text)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM @extschema@.profile_store_enter(store);
    IF to_regclass('receivers') IS NULL THEN
        RETURN false;
    END IF;
    -- ON CONFLICT alone would wait for a server that is sending.
    INSERT INTO receivers (name)
    SELECT receiver WHERE NOT EXISTS (SELECT FROM receivers WHERE name = receiver)
    ON CONFLICT DO NOTHING;
    RETURN true;
END $function$;
COMMENT ON FUNCTION profile_store_add_receiver(text, text)
IS 'part of the store: add a row to receivers unless it is there';

-- The lock is advisory because a row lock is a write, and nearly every call has nothing to send.
CREATE OR REPLACE FUNCTION profile_store_take_receiver(store text, receiver text)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM @extschema@.profile_store_enter(store);
    IF NOT pg_try_advisory_xact_lock('receivers'::regclass::oid::int, hashtext(receiver)) THEN
        RETURN false;
    END IF;
    RETURN EXISTS (SELECT FROM receivers WHERE name = receiver AND paused_until <= now());
END $function$;
COMMENT ON FUNCTION profile_store_take_receiver(text, text)
IS 'part of the store: whether this transaction, and no other, may send to a receiver';

CREATE OR REPLACE FUNCTION profile_store_pause_receiver(store text, receiver text, seconds int)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM @extschema@.profile_store_enter(store);
    UPDATE receivers SET paused_until = clock_timestamp() + make_interval(secs => seconds)
    WHERE name = receiver;
END $function$;
COMMENT ON FUNCTION profile_store_pause_receiver(text, text, int)
IS 'part of the store: send a receiver nothing for a while';

-- A finding that ended before the receiver could be told of it is due as well, unless it is
-- older than the receiver.
CREATE OR REPLACE FUNCTION profile_store_due_findings(store text, receiver text)
RETURNS SETOF bigint
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM @extschema@.profile_store_enter(store);
    RETURN QUERY
    SELECT f.id
    FROM findings AS f
    JOIN receivers AS r ON r.name = profile_store_due_findings.receiver
    LEFT JOIN notifications AS n ON n.finding_id = f.id AND n.receiver = r.name
    WHERE coalesce(n.state <> f.state, f.state = 'open' OR f.found_at >= r.added_at);
END $function$;
COMMENT ON FUNCTION profile_store_due_findings(text, text)
IS 'part of the store: the findings whose state a receiver does not know';

CREATE OR REPLACE FUNCTION profile_store_record_sent(
    store text, sent_to text, ids bigint[], states text[], names text[])
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM @extschema@.profile_store_enter(store);
    INSERT INTO notifications (finding_id, state, first_name, receiver)
    SELECT *, sent_to FROM unnest(ids, states, names)
    ON CONFLICT (finding_id, receiver) DO UPDATE SET state = excluded.state;
END $function$;
COMMENT ON FUNCTION profile_store_record_sent(text, text, bigint[], text[], text[])
IS 'part of the store: record the states that a receiver is being told of';

-- The body for Alertmanager's /api/v2/alerts, or null.  With "repeats" it has all open findings.
--
-- The labels are an alert's identity, so they have nothing that changes while a finding lasts:
-- a function that is renamed keeps its first name there.
--
-- Alerts are ended explicitly, so they can be slow to lapse: an outage of the server or of the
-- database must not pass for the end of a regression.
CREATE OR REPLACE FUNCTION profile_store_next_alerts(
    store text, receiver text, public_url text, repeats boolean)
RETURNS json
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
AS $function$
DECLARE
    alerts json;
    ids bigint[];
    states text[];
    names text[];
BEGIN
    PERFORM @extschema@.profile_store_enter(store);
    SELECT json_agg(json_strip_nulls(json_build_object(
               'labels', json_build_object(
                   'alertname', 'ProfileRegression', 'store', store, 'finding', id::text,
                   'service', service, 'environment', environment, 'kind', kind,
                   'metric', metric, 'function', coalesce(
                       (SELECT first_name FROM notifications AS n
                        WHERE finding_id = id AND n.receiver = profile_store_next_alerts.receiver),
                       name)),
               'annotations', json_build_object(
                   'summary', service || ': ' || summary,
                   'description', summary || '. It began at ' || began || '.',
                   'since', began, 'release', release, 'file', file, 'shape', shape,
                   'before', before::text, 'after', after::text, 'unit', unit,
                   'link', public_url || link),
               -- Alertmanager refuses an alert that ends before it starts.
               'startsAt', least(since, now()),
               'endsAt', CASE state WHEN 'open' THEN now() + '6 hours' ELSE now() END,
               'generatorURL', public_url || link)) ORDER BY id),
           array_agg(id) FILTER (WHERE due IS NOT NULL),
           array_agg(state) FILTER (WHERE due IS NOT NULL),
           array_agg(name) FILTER (WHERE due IS NOT NULL)
    INTO alerts, ids, states, names
    FROM findings
    LEFT JOIN @extschema@.profile_store_due_findings(store, receiver) AS due ON due = id,
    to_char(since, 'YYYY-MM-DD HH24:MI TZ') AS began
    WHERE due IS NOT NULL OR repeats AND state = 'open';

    PERFORM @extschema@.profile_store_record_sent(store, receiver, ids, states, names);
    RETURN alerts;
END $function$;
COMMENT ON FUNCTION profile_store_next_alerts(text, text, text, boolean)
IS 'part of the store: the alerts to send to Alertmanager now';

CREATE OR REPLACE FUNCTION profile_store_chat_escape(words text)
RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN pg_catalog.replace(pg_catalog.replace(pg_catalog.replace(
    words, '&', '&amp;'), '<', '&lt;'), '>', '&gt;');
COMMENT ON FUNCTION profile_store_chat_escape(text)
IS 'part of the store: escape the control characters of Slack''s messages';

-- In a code span, __init__ is not bold and @channel notifies nobody.  Nothing can escape a
-- backtick or a line break there, so those are replaced.  Long text loses its middle, since a
-- summary has its figures after the function's name.
CREATE OR REPLACE FUNCTION profile_store_chat_quote(words text)
RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $function$
BEGIN
    IF length(words) > 400 THEN
        words := left(words, 200) || '...' || right(words, 197);
    END IF;
    words := regexp_replace(replace(words, '`', ''''), '[[:cntrl:]]', ' ', 'g');
    RETURN '`' || @extschema@.profile_store_chat_escape(nullif(words, '')) || '`';
END $function$;
COMMENT ON FUNCTION profile_store_chat_quote(text)
IS 'part of the store: text that a chat shows as it is';

-- The body for a Slack-style webhook, or null.  It has a line for each finding that is due, the
-- latest first, as far as they fit.  Muting is not announced.
--
-- So that an old store floods no channel, a burst of five messages is followed by one every five
-- minutes.  Each message moves rested_at on by that spacing.
CREATE OR REPLACE FUNCTION profile_store_next_message(store text, receiver text, public_url text)
RETURNS json
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
AS $function$
DECLARE
    burst CONSTANT int := 5;
    spacing CONSTANT interval := '5 minutes';
    max_bytes CONSTANT int := 15000;
    finding record;
    line text;
    message text;
    ids bigint[];
    states text[];
    names text[];
BEGIN
    PERFORM @extschema@.profile_store_enter(store);
    IF (SELECT rested_at FROM receivers WHERE name = receiver) > now() + (burst - 1) * spacing THEN
        RETURN NULL;
    END IF;

    FOR finding IN
        SELECT *, count(*) OVER () AS due FROM findings
        WHERE id IN (SELECT @extschema@.profile_store_due_findings(store, receiver))
          AND state <> 'muted'
        ORDER BY since DESC, id
    LOOP
        -- A message that is too long would be refused, and hold up all later ones.
        IF octet_length(finding.link) > max_bytes / 4 THEN
            finding.link := '';
        END IF;
        line := concat(
            CASE finding.state WHEN 'open' THEN '*Regression* in ' ELSE '*Resolved* in ' END,
            @extschema@.profile_store_chat_quote(finding.service),
            ' (' || @extschema@.profile_store_chat_quote(finding.environment) || ')',
            ': ', @extschema@.profile_store_chat_quote(finding.summary),
            ', since ', to_char(finding.since, 'YYYY-MM-DD HH24:MI TZ'),
            ' until ' || to_char(finding.until, 'YYYY-MM-DD HH24:MI TZ'),
            '. <', @extschema@.profile_store_chat_escape(public_url || finding.link),
            '|Finding ', finding.id, '>');
        IF octet_length(message) + octet_length(line) > max_bytes THEN
            message := message || format(E'\n%s more will follow.', finding.due - cardinality(ids));
            EXIT;
        END IF;
        message := concat_ws(E'\n', message, line);
        ids := ids || finding.id;
        states := states || finding.state;
        names := names || finding.name;
    END LOOP;
    IF message IS NULL THEN
        RETURN NULL;
    END IF;

    PERFORM @extschema@.profile_store_record_sent(store, receiver, ids, states, names);
    UPDATE receivers SET rested_at = greatest(rested_at, now()) + spacing WHERE name = receiver;
    RETURN json_build_object('text', message);
END $function$;
COMMENT ON FUNCTION profile_store_next_message(text, text, text)
IS 'part of the store: the message to send to a webhook now';
