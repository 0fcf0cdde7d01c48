-- How many profiles of each side can be tested
SELECT (SELECT count(*)
        FROM {before.rows}
          AND {before.is_testable}) AS before,
       (SELECT count(*)
        FROM {rows}
          AND {is_testable}) AS after
