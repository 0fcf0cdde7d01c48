WHERE service = {service} AND kind = {kind} AND period = 'day' AND detail <> 'none'
ORDER BY first_at < {to} DESC, at DESC, profiles DESC LIMIT 5
