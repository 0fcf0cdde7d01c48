-- One profile as an SVG file, in call order if it has one, with its time and tags
SELECT {ext}.flamegraph_svg(p, {title}, metric => {metric},
           layout => CASE WHEN has_timeline THEN 'call_order' END) AS svg,
       (SELECT at FROM {store}.profiles WHERE {has_id}),
       (SELECT tags FROM {store}.profiles WHERE {has_id})
FROM (SELECT {detail} AS p
      OFFSET 0) AS chosen,
     {ext}.profile_info(p)
