jsonb_to_recordset(details) AS sets (labels jsonb, weight bigint)
