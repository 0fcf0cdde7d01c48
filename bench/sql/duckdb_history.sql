-- Self and total of one function in each hour, in two ways.
SELECT hour, sum(CASE WHEN is_leaf THEN weight ELSE 0 END), sum(weight)
FROM weights JOIN stack_functions USING (stack)
WHERE function = {function} GROUP BY hour;

SELECT hour, sum(CASE WHEN leaf = {function} THEN weight ELSE 0 END), sum(weight)
FROM weights JOIN stack_lists USING (stack)
WHERE list_contains(functions, {function}) GROUP BY hour;
