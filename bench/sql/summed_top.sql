-- Self and total samples of each function, from the tables of summed.sql.
WITH sums AS (
    SELECT function, sum(CASE WHEN is_leaf THEN weight ELSE 0 END) AS self, sum(weight) AS total
    FROM (SELECT stack, sum(weight)::bigint AS weight FROM weights GROUP BY stack) AS by_stack
         JOIN stack_functions USING (stack)
    GROUP BY function
)
SELECT name, file, self::bigint, total::bigint FROM sums JOIN functions ON id = function
