-- By what to divide weights, given the columns profiles, duration, whole and factor.  Memory in use
-- and goroutines are always the mean per profile.
nullif(CASE WHEN {scale} = 'total' THEN whole * factor
            WHEN {scale} = 'duration' THEN extract(epoch FROM duration)
            WHEN {scale} = 'profiles' OR {ext}.profile_is_snapshot({kind}, {metric})
            THEN profiles ELSE 1 END, 0)
