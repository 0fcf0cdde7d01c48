-- How many profiles each side has
SELECT (SELECT count(*) FROM {before.rows}) AS before,
       (SELECT count(*) FROM {rows}) AS after
