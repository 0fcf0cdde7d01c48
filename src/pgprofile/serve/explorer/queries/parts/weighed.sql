-- Each of the chosen profiles with its weight.
SELECT id, at, tags, {weight} * {factor} AS weight
FROM {rows}
  AND {has_metric}
