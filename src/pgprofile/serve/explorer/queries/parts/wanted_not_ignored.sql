{ext}.profile_filter(p, ignore => {ignore})
