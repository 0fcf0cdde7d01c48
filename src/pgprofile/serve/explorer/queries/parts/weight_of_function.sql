({ext}.profile_function({named}, {name}, {metric}, {file})).total
