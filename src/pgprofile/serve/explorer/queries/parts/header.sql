-- A row's or rollup's profile, where only its metrics and totals are read.
p
