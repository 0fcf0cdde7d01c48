\echo Use "CREATE EXTENSION profile" to load this file. \quit

-- A COST of 1 is about 20 ns.  The costs here are those of a profile of a few
-- seconds; they are what makes the planner go parallel.  A function with an
-- option that may be NULL cannot be STRICT, and checks for a NULL profile itself.
