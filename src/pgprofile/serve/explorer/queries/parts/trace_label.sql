{label}
