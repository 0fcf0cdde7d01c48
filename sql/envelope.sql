-- Sentry envelopes: a header line, then items of a header line and a payload.

-- A chunk with two samples in one function, from the given second on.
CREATE FUNCTION chunk(name text, second int) RETURNS text LANGUAGE sql RETURN format(
  '{"version":"2","profiler_id":"p1","chunk_id":"c%2$s","profile":{"frames":[{"function":"%1$s"}],'
  '"stacks":[[0]],"samples":[{"stack_id":0,"thread_id":"7","timestamp":170000000%2$s.00},'
  '{"stack_id":0,"thread_id":"7","timestamp":170000000%2$s.01}]}}', name, second);
CREATE FUNCTION lines(VARIADIC text[]) RETURNS text LANGUAGE sql
  RETURN array_to_string($1, E'\n');

-- One profile among other items is that profile.  JavaScript SDKs state no lengths.
CREATE TABLE clean AS SELECT profile_parse(lines(
  '{"sent_at":"2023-11-14T22:13:21Z"}',
  '{"type":"transaction"}', '{"spans":[]}',
  '{"type":"profile_chunk"}', chunk('render', 0))) AS p;
SELECT format, profiles, profile_meta(p) FROM clean, profile_info(p);
SELECT thread_id, offset_ns, stack FROM clean, profile_samples(p);

-- A length counts bytes, and lets a payload have newlines or be binary.
SELECT profile_parse(
    lines('{}', '{"type":"attachment","length":4}', '')::bytea || '\x00ff0a7b0a'::bytea ||
    lines(format('{"length":%s,"type":"profile_chunk"}', octet_length(chunk('render', 0))),
          chunk('render', 0),
          '{"type":"attachment","length":0}', '', '')::bytea) = p AS same
FROM clean;

-- Several profiles are joined into one timeline, in whichever order they come.
SELECT thread_id, offset_ns, stack
FROM profile_samples(profile_parse(lines('{}',
  '{"type":"profile_chunk"}', chunk('second', 1),
  '{"type":"profile_chunk"}', chunk('first', 0))));

-- Without a profile the result is NULL, so that a transport can forward everything.
SELECT profile_parse(lines('{}', '{"type":"event"}', '{"message":"hello"}')) IS NULL AS event,
       profile_parse('{"sent_at":"2023-11-14T22:13:21Z"}') IS NULL AS no_items,
       profile_parse('{}', 'envelope') IS NULL AS bare_header;

-- An error names its item.
SELECT profile_parse(lines('{}', '{"type":"event"}', '{}',
  '{"type":"profile"}', replace(chunk('render', 0), '"stacks":[[0]]', '"stacks":[["x"]]')));
SELECT profile_parse(lines('{}', '{"length":2}', '{}'));
SELECT profile_parse(lines('{}', '{"type":"event","length":-1}', '{}'));
SELECT profile_parse(lines('{}', '{"type":"event","length":100}', '{}'));
SELECT profile_parse(lines('{}', '{"type":"event","length":1}', '{}'));
SELECT profile_parse(lines('{}', '{"type":"event"}', '{}', 'stray text'));
SELECT profile_parse(lines('{}', '{"type":"profile"}'));
SELECT profile_parse('[]', 'envelope');

DROP TABLE clean;
DROP FUNCTION chunk, lines;
