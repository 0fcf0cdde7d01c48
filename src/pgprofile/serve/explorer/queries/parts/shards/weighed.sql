SELECT id, at, tags, {weight_of_point} * {factor} AS weight
FROM {store}.points({service},
         {request_of_stacks}
         || jsonb_build_object('form', 'totals', 'only_rows', true, 'by_row', true)) AS profiles
WHERE {has_metric}
