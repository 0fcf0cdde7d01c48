(SELECT functions, p
 FROM {store}.function_sums
 WHERE service = {service} AND kind = {kind} AND period = 'day'
   AND at = ANY (ARRAY(SELECT at FROM {store}.rollups
                       {latest_days})))
