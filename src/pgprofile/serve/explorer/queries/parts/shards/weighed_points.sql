{store}.points({service},
    {request_of_stacks}
    || jsonb_build_object('form', 'totals', 'step', {step}, 'split', {split},
                          'series', {series})) AS points
