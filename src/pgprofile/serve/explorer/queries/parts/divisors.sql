-- For after FROM: by what to divide the weights of the profiles a and b.  No row if unknown.
LATERAL (SELECT min(per) FILTER (WHERE side = 1) AS per_a,
                min(per) FILTER (WHERE side = 2) AS per_b
         FROM unnest(ARRAY[a, b]) WITH ORDINALITY AS sides (p, side), {ext}.profile_info(p),
              nullif(CASE {scale} WHEN 'profiles' THEN profiles
                                  WHEN 'duration' THEN date_part('epoch', duration)
                                  ELSE {ext}.profile_total(p, {metric}) END, 0) AS per
         HAVING count(per) = 2) AS divisors
