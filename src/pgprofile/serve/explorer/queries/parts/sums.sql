-- The function sums of the chosen profiles, or null if they cannot answer.  They have no duration.
CASE WHEN {scale} IS DISTINCT FROM 'duration' THEN {ext}.profile_store_summed(
    {schema},
    {service}, {kind}, {from}, {to},
    {tags}, {metric}) END
