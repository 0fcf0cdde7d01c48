-- Each function before and after: for each profile, for each second, or as a share
SELECT name, file, module, in_app,
       self_a / per_a AS self_before, self_b / per_b AS self_after,
       total_a / per_a AS total_before, total_b / per_b AS total_after
FROM {ext}.profile_mark_app(
         {before.merge}) AS a,
     {ext}.profile_mark_app(
         {merge}) AS b,
     LATERAL (SELECT min(per) FILTER (WHERE side = 1) AS per_a,
                     min(per) FILTER (WHERE side = 2) AS per_b
              FROM unnest(ARRAY[a, b]) WITH ORDINALITY AS sides (p, side), {ext}.profile_info(p),
                   nullif(CASE {scale} WHEN 'profiles' THEN profiles
                                       WHEN 'duration' THEN date_part('epoch', duration)
                                       ELSE {ext}.profile_total(p, {metric}) END, 0) AS per
             ) AS scale,
     {ext}.profile_top_diff(a, b, {metric}, 'stable')
ORDER BY coalesce(total_a / per_a, 0) + coalesce(total_b / per_b, 0) DESC, name
LIMIT 5000
