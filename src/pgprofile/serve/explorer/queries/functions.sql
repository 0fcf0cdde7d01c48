-- Each function's own weight, and that with its callees
SELECT name, file, module, in_app, self, total, self_share, total_share, info.profiles
FROM {ext}.profile_mark_app(
         {merge}) AS p,
     {ext}.profile_info(p) AS info,
     {ext}.profile_top(p, {metric}, 'stable')
ORDER BY total DESC, name
LIMIT 5000
