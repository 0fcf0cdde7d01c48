{chosen_rows}
