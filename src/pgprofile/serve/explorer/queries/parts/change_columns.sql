-- The columns of a comparison's table.
trim_scale(self_a * factor / divisor_a) AS self_before,
trim_scale(self_b * factor / divisor_b) AS self_after,
trim_scale(total_a * factor / divisor_a) AS total_before,
trim_scale(total_b * factor / divisor_b) AS total_after
