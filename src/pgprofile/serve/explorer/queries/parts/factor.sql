-- What converts the weights of p to the metric's standard unit, which the page shows.
greatest({ext}.profile_store_factor(p, {metric}), 1)::numeric
