-- How many profiles of each side can be tested
SELECT (SELECT count(*)
        FROM {before.testable_rows}
          AND {before.is_testable}) AS before,
       (SELECT count(*)
        FROM {testable_rows}
          AND {is_testable}) AS after
