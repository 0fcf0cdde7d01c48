{store}.points({service},
    {request}
    || jsonb_build_object('form', 'stacks')) AS points
