{ext}.profile_rename(p, {aliases}, replace({name}, chr(92), repeat(chr(92), 2)))
