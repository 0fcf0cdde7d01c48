-- The points, where they are only merged.
{points}
