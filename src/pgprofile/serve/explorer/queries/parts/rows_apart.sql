{chosen_samples}
  AND {is_apart}
