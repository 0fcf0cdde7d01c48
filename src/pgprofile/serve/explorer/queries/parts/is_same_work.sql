-- Whether the sides do the same work.  If not, no function of one is a renaming of the other's.
{before.labels} IS NOT DISTINCT FROM {labels}
AND {before.tags} -> 'transaction' IS NOT DISTINCT FROM {tags} -> 'transaction'
