jsonb_to_recordset(label_sets) AS sets (labels jsonb, weight bigint)
