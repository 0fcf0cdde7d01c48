-- Self and total of one function in each hour, in two ways.
SELECT hour,
       sumIf(weight, stack IN (SELECT stack FROM stack_functions
                               WHERE function = {function} AND is_leaf)),
       sum(weight)
FROM weights WHERE stack IN (SELECT stack FROM stack_functions WHERE function = {function})
GROUP BY hour;

SELECT hour, sumIf(weight, is_leaf), sum(weight)
FROM weights
     JOIN (SELECT stack, is_leaf FROM stack_functions WHERE function = {function}) AS stacks
     USING (stack)
GROUP BY hour;
