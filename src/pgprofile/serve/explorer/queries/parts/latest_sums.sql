(SELECT functions, CASE WHEN functions IS NULL THEN p END AS p
 FROM {rollups}
 {latest_days})
