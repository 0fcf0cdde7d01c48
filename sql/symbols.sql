-- Symbols shared between rows.
\pset null '-'

CREATE TEMP TABLE symbols (id bigint PRIMARY KEY, s profile_symbols NOT NULL);
CREATE TEMP TABLE recorded (n int, fresh profile, symbols_id bigint REFERENCES symbols, thin profile_thin);
CREATE TEMP VIEW profiles AS
SELECT n, coalesce(fresh, profile_expand(thin, s)) AS p
FROM recorded LEFT JOIN symbols ON id = symbols_id;

CREATE TEMP TABLE originals (n, p) AS VALUES
  (1, profile_parse(E'main;parse 3\nmain;render 4')),
  (2, profile_parse(E'main;parse 1\nmain;parse;lex 2')),
  (3, profile_in('{"release": "1.1", "frames": [{"function": "main"}], "stacks": [[0]],
                   "samples": [{"stack_id": 0, "thread_id": 1, "timestamp": 1}]}')),
  (4, profile_parse('main;idle 5'));
INSERT INTO recorded (n, fresh) TABLE originals;

-- The last row stays fresh.
WITH batch AS (
  INSERT INTO symbols SELECT 1, profile_symbols_agg(fresh) FROM recorded WHERE n < 4 RETURNING id, s)
UPDATE recorded SET fresh = NULL, symbols_id = id, thin = profile_shrink(fresh, s)
FROM batch WHERE n < 4;

-- Nothing is lost.
SELECT n, a.p = b.p AS equal, profile_hash(a.p) = profile_hash(b.p) AS same_hash, format,
       profile_meta(a.p)
FROM profiles AS a JOIN originals AS b USING (n), profile_info(a.p) ORDER BY n;

SELECT name, self, total FROM profile_top((SELECT profile_merge(p) FROM profiles));
SELECT n, p @> 'lex' AS lexes, (profile_function(p, 'parse')).total FROM profiles ORDER BY n;

-- Both types have a text form, and symbols do not depend on the order of rows.
SELECT profile_total(profile_expand(thin::text::profile_thin, s::text::profile_symbols)),
       s::text = (SELECT profile_symbols_agg(p ORDER BY -n)::text FROM originals WHERE n < 4) AS same
FROM recorded, symbols WHERE n = 1;
SELECT 'not base64'::profile_thin;
SELECT 'AQ=='::profile_symbols;

-- Symbols that lack a stack, and other symbols, even if they lack none.
SELECT profile_shrink(p, s) FROM originals, symbols WHERE n = 4;
SELECT profile_expand(thin, (SELECT profile_symbols_agg(p) FROM originals)) FROM recorded WHERE n = 1;
