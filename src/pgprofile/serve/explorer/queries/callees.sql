-- A function's callees, as an SVG file, whose weights a comparison divides by the divisor
SELECT {ext}.flamegraph_svg({ext}.profile_callees({named}, {name}, {file}),
           {ext}.profile_store_titled({title}, p),
           metric => {metric}, group_by => 'stable', inverted => false) AS svg,
       profiles, divisor
FROM (SELECT {detail} AS p
      OFFSET 0) AS chosen,
     {measured}
