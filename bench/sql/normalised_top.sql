-- Self and total samples of each function.  Samples are counted by stack first, so
-- each distinct stack is walked once; a function counts once in a recursive stack.
WITH weights AS (
    SELECT stack, count(*) AS weight FROM samples GROUP BY stack
), walked AS (
    SELECT stack, weight, frames[1] AS leaf, unnest(frames) AS frame
    FROM weights JOIN stacks ON id = stack
), calls AS (
    SELECT function, max(weight) AS total,
           max(CASE WHEN frame = leaf THEN weight ELSE 0 END) AS self
    FROM walked JOIN frames ON id = frame
    GROUP BY stack, function
), sums AS (
    SELECT function, sum(self) AS self, sum(total) AS total FROM calls GROUP BY function
)
SELECT name, file, self::bigint, total::bigint FROM sums JOIN functions ON id = function
