{ext}.profile_store_single_out({wanted}, {line}, {name})
