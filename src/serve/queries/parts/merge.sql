-- The chosen profiles as one value.
{store}.merged({service}, {kind},
    tstzrange({from}, {to}),
    {tags})
