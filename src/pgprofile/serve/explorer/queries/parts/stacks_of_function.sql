-- The stacks of p that the part "weight" adds up.
{ext}.profile_callees({named}, {name}, {file})
