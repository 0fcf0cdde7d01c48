-- A function's callees, as an SVG file
SELECT {ext}.flamegraph_svg({ext}.profile_callees({named}, {name}, {file}),
           {ext}.profile_store_titled({title}, p),
           metric => {metric}, group_by => 'stable', inverted => false) AS svg,
       ({ext}.profile_store_extent(p)).profiles
FROM (SELECT {detail} AS p
      OFFSET 0) AS chosen
