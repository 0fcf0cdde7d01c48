-- What `make demo` prints, after demo-load.sql.  Release 1.1 of the shop does twice the
-- work in apply_discount_rules, adds score_fraud_signals and drops legacy_tax_lookup.
\pset footer off
\pset pager off

-- Other roles may create objects on the search path, so it is used only to find the table.
SELECT 'profiles'::pg_catalog.regclass::pg_catalog.oid AS table_oid,
       pg_catalog.current_setting('search_path') AS users_path \gset
SET search_path = pg_catalog, pg_temp;
SELECT :table_oid::regclass AS profiles, extnamespace::regnamespace AS ext
FROM pg_extension WHERE extname = 'profile' \gset

\echo
\echo 'From 1.0 to 1.1: the functions to open'
SELECT name, file, verdict,
       round(100 * total_a::numeric, 1) AS "1.0 %", round(100 * total_b::numeric, 1) AS "1.1 %",
       to_char(q_value, '9.9EEEE') AS q_value
FROM unnest((SELECT :ext.profile_changes(p, release = '1.1') FROM :profiles))
WHERE is_cause;

\echo 'Who calls apply_discount_rules, in samples'
SELECT repeat('  ', depth - 1) || name AS name, total
FROM :ext.flamegraph(
    :ext.profile_callers((SELECT :ext.profile_merge(p) FROM :profiles), 'apply_discount_rules'),
    inverted => true)
WHERE depth BETWEEN 1 AND 3;

\echo 'Stored size'
\set gzip_bytes `xz -dc examples/demo-*.jsonl.xz | split -l 1 --filter='gzip -6' | wc -c`
WITH sizes (form, bytes) AS (VALUES
    ('JSON', (SELECT sum(octet_length(document::text)) FROM documents)),
    ('JSON, each document gzipped', :gzip_bytes),
    ('profile', (SELECT sum(pg_column_size(p)) FROM :profiles)),
    ('profile, a release to a row',
     (SELECT sum(pg_column_size(p))
      FROM (SELECT :ext.profile_concat(p) AS p FROM :profiles GROUP BY release) AS packed)))
SELECT form, bytes, round(max(bytes) OVER () / bytes::numeric, 1) AS "times smaller" FROM sizes;

\echo 'Hot functions'
SELECT name, file, self, round(100 * self_share::numeric, 1) AS "self %", total
FROM :ext.profile_top((SELECT :ext.profile_merge(p) FROM :profiles))
LIMIT 8;

CREATE TEMP TABLE sides AS
SELECT :ext.profile_merge(p) FILTER (WHERE release = '1.0') AS a,
       :ext.profile_merge(p) FILTER (WHERE release = '1.1') AS b
FROM :profiles;

\! mkdir -p build
SELECT :ext.flamegraph_svg(b, title => 'shop 1.1') FROM sides
\g (format=unaligned tuples_only) build/flamegraph.svg
SELECT :ext.flamegraph_diff_svg(a, b, title => 'shop 1.0 to 1.1', scale_by => 'total') FROM sides
\g (format=unaligned tuples_only) build/flamegraph-diff.svg
SELECT set_config('search_path', :'users_path', false) AS users_path \gset
\echo 'Open these in a browser:'
\echo '  build/flamegraph.svg'
\echo '  build/flamegraph-diff.svg'
