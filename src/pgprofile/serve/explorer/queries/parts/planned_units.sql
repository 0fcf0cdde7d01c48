-- For after FROM: each metric's unit in the chosen profiles.  Of several that cannot be converted
-- to each other, merged takes one.
(SELECT plan[i][1] AS name, plan[i][2] AS unit
 FROM {ext}.profile_store_plan(
          {schema},
          {service}, {kind}, tstzrange({from}, {to}), coalesce({tags}, jsonb_build_object()), NULL),
      generate_subscripts(plan, 1) AS i
 WHERE plan[i][1] = plan[i][3]) AS planned
