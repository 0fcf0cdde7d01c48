-- The heaviest values of each label, with their share of the weight.  Each profile must be opened,
-- so only a fixed sample of about 200 is read.  Span ids are left out, since they hardly repeat.
WITH sets AS (
    SELECT labels, sum(weight) AS weight
    FROM (SELECT labels - 'span_id' AS labels, weight * {factor} AS weight
          FROM (SELECT *
                FROM (SELECT *
                      FROM {labelled_sample}
                      OFFSET 0) AS sample
                WHERE {has_metric}
                OFFSET 0) AS chosen,
               {label_sets}
          OFFSET 0) AS weighed  -- so that p is not sorted
    WHERE labels @> (coalesce({labels}, jsonb_build_object()) - 'span_id')
    GROUP BY labels)
SELECT key, value, weight::float8 / nullif((SELECT sum(weight) FROM sets), 0)::float8 AS share
FROM (SELECT key, value, sum(weight) AS weight,
             row_number() OVER (PARTITION BY key ORDER BY sum(weight) DESC, value) AS rank
      FROM sets, jsonb_each(labels)
      GROUP BY key, value) AS ranked
WHERE rank <= 200
ORDER BY weight DESC, key, rank
LIMIT 5000
