{chosen_rows}
  AND {is_apart}
