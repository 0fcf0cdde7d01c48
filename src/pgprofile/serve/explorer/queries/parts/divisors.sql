-- The same for the merges a and b.  A comparison turns two units of time into nanoseconds.
LATERAL (SELECT min(divisor) FILTER (WHERE side = 1) AS divisor_a,
                min(divisor) FILTER (WHERE side = 2) AS divisor_b,
                CASE WHEN min(factor) = max(factor) THEN min(factor) ELSE 1 END AS factor
         FROM (VALUES (1, a), (2, b)) AS sides (side, p),
              {measured}) AS divisors
