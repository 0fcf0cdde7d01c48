-- The functions of one name
SELECT file, line, module, profiles,
       {weight_columns},
       self_share, total_share
FROM {top}
WHERE name = {name}
