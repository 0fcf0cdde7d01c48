-- What the profile p weighs.  It must have the metric.
{ext}.profile_total({wanted}, {metric})
