{store}.points({service},
    {request_of_stacks}
    || jsonb_build_object('form', 'calls', 'only_rows', true, 'by_row', true,
                          'one_in', {one_in})) AS profiles,
jsonb_to_recordset(details) AS calls (metric text, durations numeric[])
WHERE {has_metric}
