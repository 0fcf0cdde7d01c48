-- How many profiles each side has
SELECT (SELECT count(*)
        FROM {before.rows}
          AND {has_metric}) AS before,
       (SELECT count(*)
        FROM {rows}
          AND {has_metric}) AS after
