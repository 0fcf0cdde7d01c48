{store}.points({service},
    {request}
    || jsonb_build_object('form', 'totals', 'only_rows', true, 'by_row', true)) AS profiles
WHERE true
