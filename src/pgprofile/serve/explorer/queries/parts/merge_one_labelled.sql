{ext}.profile_store_labelled({merge_one}, {labels}, NULL)
