-- The rows, where only their totals and durations are read.
{rows}
