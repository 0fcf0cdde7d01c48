-- The flame graph of the difference, as an SVG file
SELECT {ext}.flamegraph_diff_svg(a, b, {title}, metric => {metric}, group_by => 'stable',
           scale_by => {scale}, inverted => {inverted}) AS svg,
       ({ext}.profile_store_extent(a)).profiles AS profiles_before,
       ({ext}.profile_store_extent(b)).profiles
FROM (SELECT {before.detail} AS a,
             {detail} AS b
      OFFSET 0) AS sides
