-- The rows, where only their totals and label_sets are read.
{rows}
