(SELECT at, tags, 1 AS profiles, p, NULL::{ext}.profile_function_sums AS functions
 FROM {rows}) AS points
