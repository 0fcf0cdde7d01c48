-- Each function's own weight, and that with its callees
SELECT name, file, line, module, in_app, profiles,
       {weight_columns},
       self_share, total_share
FROM {top}
ORDER BY top.total DESC, name
LIMIT 5000
