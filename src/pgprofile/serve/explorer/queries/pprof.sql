SELECT encode({ext}.profile_to_pprof(
    {merge}), 'base64') AS file
