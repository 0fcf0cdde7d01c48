-- One profile as an SVG file, in call order if it has one
SELECT {ext}.flamegraph_svg(p, {title}, metric => {metric},
           layout => CASE WHEN has_timeline THEN 'call_order' END) AS svg
FROM (SELECT {detail} AS p
      OFFSET 0) AS chosen,
     {ext}.profile_info(p)
