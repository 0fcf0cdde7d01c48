{store}.hot_functions
WHERE day >= {from} AND day < {to}
