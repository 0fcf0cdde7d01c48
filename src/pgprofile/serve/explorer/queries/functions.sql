-- Each function's own weight, and that with its callees
SELECT name, file, module, in_app, self * scale AS self, total * scale AS total,
       self_share, total_share, info.profiles
FROM (SELECT {merge} AS p
      OFFSET 0) AS chosen,
     {ext}.profile_store_extent(p) AS info,
     {ext}.profile_store_scale(p, {metric}) AS scale,
     {ext}.profile_top({ext}.profile_mark_app(p), {metric}, 'stable')
ORDER BY total DESC, name
LIMIT 5000
