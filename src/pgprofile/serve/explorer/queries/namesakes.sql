-- The functions of one name
SELECT file, module, self * scale AS self, total * scale AS total, self_share, total_share,
       info.profiles
FROM (SELECT {merge} AS p
      OFFSET 0) AS chosen,
     {ext}.profile_store_extent(p) AS info,
     {ext}.profile_store_scale(p, {metric}) AS scale,
     {ext}.profile_top(p, {metric}, 'stable')
WHERE name = {name}
