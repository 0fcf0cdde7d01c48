-- The releases that came last among the chosen profiles
SELECT tags -> 'release' AS release
FROM {counted_points}
WHERE tags ->> 'release' IS NOT NULL
GROUP BY 1
ORDER BY min(at) DESC, 1 DESC
LIMIT 4
