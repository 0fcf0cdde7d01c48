-- Each service and kind, and the tags that rollups keep apart
SELECT service, kind, profiles, first_seen, last_seen,
       (SELECT rollup_tags FROM {store}.settings) AS rollup_tags
FROM {store}.services
ORDER BY service, kind
