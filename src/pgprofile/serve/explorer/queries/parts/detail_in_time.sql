{ext}.profile_filter(
    {merge},
    offsets => {offsets})
