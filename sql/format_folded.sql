-- Folded stacks: names from the root, a space, and a count.
SELECT * FROM profile_stacks(profile_parse($$
# duration: 23873
main;parse 3
main;worker 7;run (app.py:12) 2
main;parse 1
 5
$$)) ORDER BY weight;

-- Fractions are carried to the next line, so the total is right.
SELECT profile_to_folded(profile_parse(E'a 0.4\nb 0.4\nc 0.4\nd 0.4\ne 60.'));

-- Where the total is small, the counts are scaled, so the shares are right.
SELECT profile_to_folded(profile_parse(E'load 0.30\nparse 0.15\nsave 0.04'));

-- Where every line has two counts, they are two metrics.
SELECT * FROM profile_metrics(profile_parse(E'main;a 31 56\nmain;b 6 2')) ORDER BY name;

SELECT profile_parse(E'main;a 1\nmain;b');
SELECT profile_parse(E'main;a 1\nmain;b 1,5');

-- The export is sorted, and no name splits a stack or a line.
SELECT profile_to_folded(profile_agg(stack, weight))
FROM (VALUES (ARRAY['main', 'Ljava/io/File;::read'], 1),
             (ARRAY['main', E'two\nlines'], 2),
             (ARRAY['main'], 3)) AS v (stack, weight);

-- A first line that weighs nothing keeps this 7 from being read as a count.
SELECT folded, s.*
FROM (SELECT profile_to_folded(profile_agg(ARRAY['worker 7'], 42))) AS e (folded),
     profile_stacks(profile_parse(folded)) AS s;
