-- What is left of a range where rows have expired: the range grown to whole rollups, the length
-- of the longest of those, and up to when the chosen tags or labels, or all profiles, are no longer
-- kept
SELECT least({from}, min(at) FILTER (WHERE is_kept)) AS since,
       greatest({to}, max(at + length) FILTER (WHERE is_kept)) AS until,
       coalesce(extract(epoch FROM max(length) FILTER (WHERE is_kept)), 0) AS finest_seconds,
       max(at + length) FILTER (WHERE is_kept) AS rollups_until,
       max(at + length) FILTER (WHERE NOT is_kept) AS dropped_until,
       max(at + length) FILTER (WHERE lacking IS NOT NULL
                                   OR {labels} IS NOT NULL AND is_kept AND {may_have_tags})
           AS untagged_until,
       array_remove(array_agg(DISTINCT lacking), NULL) AS lacking
FROM (SELECT at, tags, tag_keys, detail <> 'none' AS is_kept,
             CASE period WHEN 'hour' THEN interval '1 hour' ELSE '24 hours' END AS length
      FROM {store}.rollups
      WHERE service = {service} AND kind = {kind} AND detail <> 'raw'
        AND detail IN (period, 'none')) AS expired
     LEFT JOIN unnest({keys}) AS lacking
          ON is_kept AND lacking <> ALL (tag_keys)
             AND {may_have_tags}
WHERE at < {to} AND at + length > {from}
