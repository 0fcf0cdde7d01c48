-- For after FROM: each function's weight in each service and period.  More conditions may follow.
{store}.function_history
WHERE hour >= {from} AND hour < {to}
