-- The shards have left out the stacks that do not count.
{ext}.profile_total(p, {metric})
