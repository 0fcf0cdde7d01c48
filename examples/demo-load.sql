-- Loads the demo's table: real profiles of a Django shop, from the Sentry SDK for Python,
-- 30 before a release and 30 after it.  Run with psql, from the top of the checkout.

-- Names have their schema, since other roles may create objects on the search path.
SELECT extnamespace::pg_catalog.regnamespace AS ext
FROM pg_catalog.pg_extension WHERE extname OPERATOR(pg_catalog.=) 'profile' \gset

-- One document a line.  JSON has no raw control characters, so with two of those for
-- quote and delimiter, COPY takes each line as it is.
CREATE TEMP TABLE documents (document pg_catalog.json);
\copy pg_temp.documents FROM PROGRAM 'xz -dc examples/demo-*.jsonl.xz' (FORMAT csv, QUOTE e'\x01', DELIMITER e'\x02')

-- The documents say "shop@1.0" and "shop@1.1".
CREATE TABLE profiles (release pg_catalog.text, p :ext.profile);
INSERT INTO profiles
SELECT pg_catalog.split_part(pg_catalog.json_extract_path_text(document, 'release'), '@', 2),
       :ext.profile_in(document)
FROM pg_temp.documents;
