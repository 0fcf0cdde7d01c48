NULL::{ext}.profile_function_sums
