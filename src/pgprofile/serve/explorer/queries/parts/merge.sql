-- Those of the chosen profiles that have the metric, as one value.
{store}.merged({service}, {kind},
    tstzrange({from}, {to}),
    {tags}, metric => {metric})
