-- Self and total of each function, in three ways.
SELECT name, file, self, total
FROM (SELECT function, sum(CASE WHEN is_leaf THEN weight ELSE 0 END) AS self, sum(weight) AS total
      FROM (SELECT stack, sum(weight)::bigint AS weight FROM weights GROUP BY stack)
           JOIN stack_functions USING (stack)
      GROUP BY function)
     JOIN functions USING (function);

WITH sums AS MATERIALIZED (SELECT stack, sum(weight)::bigint AS weight FROM weights GROUP BY stack)
SELECT name, file, coalesce(self, 0), total
FROM (SELECT function, sum(weight) AS total
      FROM sums JOIN stack_functions USING (stack) GROUP BY function)
     LEFT JOIN (SELECT leaf AS function, sum(weight) AS self
                FROM sums JOIN stack_lists USING (stack) GROUP BY leaf) USING (function)
     JOIN functions USING (function);

SELECT name, file, self, total
FROM (SELECT function, sum(CASE WHEN function = leaf THEN weight ELSE 0 END) AS self,
             sum(weight) AS total
      FROM (SELECT unnest(functions) AS function, leaf, weight
            FROM (SELECT stack, sum(weight)::bigint AS weight FROM weights GROUP BY stack)
                 JOIN stack_lists USING (stack))
      GROUP BY function)
     JOIN functions USING (function);
