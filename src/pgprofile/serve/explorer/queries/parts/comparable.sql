-- For after FROM: the merges earlier and later as a and b, rounded alike if their sum is too large.
LATERAL (SELECT {ext}.profile_store_beside(earlier, later, {metric}) AS a,
                {ext}.profile_store_beside(later, earlier, {metric}) AS b
         OFFSET 0) AS comparable
