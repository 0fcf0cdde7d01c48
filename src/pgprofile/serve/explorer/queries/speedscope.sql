SELECT {ext}.profile_to_speedscope(
    {merge},
    {metric})::text AS file
