-- Self and total of each function, in three ways: by a join of sorted streams, and by looking up
-- each stack's weight in an array, for either list of functions.
SELECT name, file, self, total
FROM (SELECT function, sumIf(weight, function = leaf) AS self, sum(weight) AS total
      FROM (SELECT * FROM stack_lists
            JOIN (SELECT stack, sum(weight) AS weight FROM weights GROUP BY stack) AS by_stack
            USING (stack))
      ARRAY JOIN functions AS function GROUP BY function) AS sums
     JOIN functions USING (function)
SETTINGS optimize_aggregation_in_order = 1, join_algorithm = 'full_sorting_merge';

WITH (SELECT groupArrayInsertAt(weight, stack)
      FROM (SELECT stack, sum(weight) AS weight FROM weights GROUP BY stack)) AS weight_of
SELECT name, file, self, total
FROM (SELECT function, sumIf(weight, function = leaf) AS self, sum(weight) AS total
      FROM (SELECT functions, leaf, weight_of[stack + 1] AS weight FROM stack_lists)
      ARRAY JOIN functions AS function GROUP BY function HAVING total > 0) AS sums
     JOIN functions USING (function)
SETTINGS optimize_aggregation_in_order = 1;

WITH (SELECT groupArrayInsertAt(weight, stack)
      FROM (SELECT stack, sum(weight) AS weight FROM weights GROUP BY stack)) AS weight_of
SELECT name, file, self, total
FROM (SELECT function, sumIf(weight_of[stack + 1], is_leaf) AS self,
             sum(weight_of[stack + 1]) AS total
      FROM stack_functions GROUP BY function HAVING total > 0) AS sums
     JOIN functions USING (function)
SETTINGS optimize_aggregation_in_order = 1;
