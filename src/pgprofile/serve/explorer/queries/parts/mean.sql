-- For a file, which unlike the page cannot divide memory in use by the number of profiles.
{ext}.profile_store_mean(
    {sum}, {kind})
