-- Each service and kind
SELECT service, kind, profiles, first_seen, last_seen
FROM {store}.services
ORDER BY service, kind
