(SELECT {ext}.profile_merge(p)
 FROM {rows}
   AND {has_metric})
