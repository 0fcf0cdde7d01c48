-- The profile p, with the metric in its standard unit.
coalesce((SELECT {ext}.profile_store_convert(p, ARRAY[ARRAY[name, unit, name, standard, '0']], true)
          FROM {ext}.profile_metrics(p), {ext}.profile_store_standard_unit(name, unit) AS standard
          WHERE name = {metric} AND unit <> standard), p)
