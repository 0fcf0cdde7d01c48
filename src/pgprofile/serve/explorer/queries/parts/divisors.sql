-- For after FROM: by what to divide the weights of the profiles a and b.  No row if unknown.
LATERAL (SELECT min(per) FILTER (WHERE side = 1) / max(rounded) AS per_a,
                min(per) FILTER (WHERE side = 2) / max(rounded) AS per_b
         FROM (SELECT side, nullif(
                   CASE {scale}
                   WHEN 'profiles' THEN ({ext}.profile_store_extent(p)).profiles
                   WHEN 'duration' THEN date_part('epoch', ({ext}.profile_store_extent(p)).duration)
                   ELSE {ext}.profile_total(p, {metric}) END, 0) AS per,
                   CASE WHEN {scale} IN ('profiles', 'duration')
                        THEN {ext}.profile_store_scale(p, {metric}) ELSE 1 END AS rounded
               FROM (VALUES (1, a), (2, b)) AS sides (side, p)) AS sides
         HAVING count(per) = 2) AS divisors
