-- The watch's open findings, the latest first
SELECT service, environment, summary, since, link
FROM {store}.findings
WHERE state = 'open'
ORDER BY since DESC, id
