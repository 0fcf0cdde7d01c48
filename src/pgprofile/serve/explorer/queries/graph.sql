-- The flame graph, as an SVG file
SELECT {ext}.flamegraph_svg(p, {ext}.profile_store_titled({title}, p), metric => {metric},
           group_by => 'stable', inverted => {inverted}) AS svg,
       ({ext}.profile_store_extent(p)).profiles
FROM (SELECT {detail} AS p
      OFFSET 0) AS chosen
