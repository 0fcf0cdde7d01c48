{chosen_samples}
