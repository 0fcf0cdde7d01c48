-- The flame graph of the difference, as an SVG file, whose weights the page divides by the divisors
SELECT {ext}.flamegraph_diff_svg(a, b, {ext}.profile_store_titled({title}, later),
           metric => {metric}, group_by => 'stable',
           scale_by => {scale}, inverted => {inverted}) AS svg,
       ({ext}.profile_store_extent(a)).profiles AS profiles_before,
       ({ext}.profile_store_extent(b)).profiles, divisor_a, divisor_b
FROM (SELECT {before.detail} AS earlier,
             {detail} AS later
      OFFSET 0) AS sides,
     {comparable},
     {divisors}
