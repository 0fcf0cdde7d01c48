-- The columns of any other table.
trim_scale(self * factor / divisor) AS self, trim_scale(total * factor / divisor) AS total
