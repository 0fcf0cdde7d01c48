-- The points, where they are only weighed, by step and series.
{points}
