-- Loads the demo's table: real profiles of a Django shop, from the Sentry SDK for Python,
-- 30 before a release and 30 after it.  Run with psql, from the top of the checkout.

-- One document a line.  JSON has no raw control characters, so with two of those for
-- quote and delimiter, COPY takes each line as it is.
CREATE TEMP TABLE documents (document json);
\copy documents FROM PROGRAM 'xz -dc examples/demo-*.jsonl.xz' (FORMAT csv, QUOTE e'\x01', DELIMITER e'\x02')

-- The documents say "shop@1.0" and "shop@1.1".
CREATE TABLE profiles (release text, p profile);
INSERT INTO profiles
SELECT split_part(document ->> 'release', '@', 2), profile_in(document) FROM documents;
