-- The same for the merges a and b.  A comparison turns two units of time into nanoseconds.
-- Without OFFSET 0, the aggregate would copy p, and so encode a large merge.
LATERAL (SELECT min(divisor) FILTER (WHERE side = 1) AS divisor_a,
                min(divisor) FILTER (WHERE side = 2) AS divisor_b,
                CASE WHEN min(factor) = max(factor) THEN min(factor) ELSE 1 END AS factor
         FROM (SELECT side, divisor, factor
               FROM (VALUES (1, a), (2, b)) AS sides (side, p),
                    {measured}
               OFFSET 0) AS each_side) AS divisors
