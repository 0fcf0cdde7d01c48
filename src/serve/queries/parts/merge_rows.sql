(SELECT {ext}.profile_merge(p)
 FROM {rows})
