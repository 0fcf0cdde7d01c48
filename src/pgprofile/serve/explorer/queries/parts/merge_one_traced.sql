(SELECT {ext}.profile_concat(p)
 FROM {rows}
   AND id = {id})
