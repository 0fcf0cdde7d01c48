-- The points, where only their tags, times and numbers of profiles are read.
{points}
