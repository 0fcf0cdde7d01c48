{ext}.profile_filter({ext}.profile_filter({ext}.profile_filter(
    {merge},
    focus => {focus1}), focus => {focus2}), focus => {focus3})
