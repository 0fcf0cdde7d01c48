{store}.points({service},
    {request}
    || jsonb_build_object('form', 'labels', 'only_rows', true, 'by_row', true,
           'one_in', (SELECT sum(profiles)::bigint / 200 + 1
                      FROM {store}.points({service},
                          {request}
                          || jsonb_build_object('form', 'counts', 'only_rows', true))))) AS profiles
WHERE true
