{store}.points({service},
    {request}
    || jsonb_build_object('form', 'counts', 'by_tags', true)) AS points
