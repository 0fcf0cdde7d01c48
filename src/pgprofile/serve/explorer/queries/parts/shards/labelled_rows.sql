{store}.points({service},
    {request_of_stacks}
    || jsonb_build_object('form', 'labels', 'split', {split},
                          'only_rows', true, 'by_row', true)) AS profiles
WHERE true
