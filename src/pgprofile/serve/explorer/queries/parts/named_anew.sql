{ext}.profile_rename({wanted}, {aliases}, replace({name}, chr(92), repeat(chr(92), 2)))
