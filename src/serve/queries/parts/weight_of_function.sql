(SELECT ({ext}.profile_function({named}, {name}, name, {file})).total
 FROM {ext}.profile_metrics(p) WHERE name = {metric})
