-- The functions of all services whose own code took most CPU or wall time, in nanoseconds.  Services
-- are built in different places, so a function is known by its name and the last part of its path.
WITH in_units AS (
    SELECT service, kind, unit, name, file, sum(self) AS self
    FROM {fleet_weights}
      AND metric = {metric} AND kind IN ('cpu', {metric}) AND self <> 0
    GROUP BY service, kind, unit, name, file
), factors AS MATERIALIZED (
    SELECT service, kind, unit,
           CASE WHEN unit = 'nanoseconds' THEN 1 ELSE (
               SELECT {ext}.profile_store_factor({header}, {metric})
               FROM {store}.rollups AS days, {ext}.profile_metrics({header}) AS measure
               WHERE (days.service, days.kind, period) = (used.service, used.kind, 'day')
                 AND (measure.name, measure.unit) = ({metric}, used.unit)
               LIMIT 1) END AS factor
    FROM (SELECT DISTINCT service, kind, unit FROM in_units) AS used
), in_services AS (
    SELECT service, kind, {ext}.profile_store_stable_name(name, file) AS name,
           split_part(translate(file, chr(92), '/'), '/', -1) AS file, sum(self * factor) AS self
    FROM in_units JOIN factors USING (service, kind, unit)
    WHERE factor > 0
    GROUP BY 1, 2, 3, 4
), costliest AS (
    SELECT name, file, sum(self) AS self, sum(self) / nullif(sum(sum(self)) OVER (), 0) AS share
    FROM in_services
    GROUP BY name, file
    ORDER BY self DESC, name, file
    LIMIT 50
)
SELECT costliest.*, count(DISTINCT service) AS services,
       (array_agg(jsonb_build_object('service', service, 'kind', kind, 'self', own.self)
                  ORDER BY own.self DESC, service))[:3] AS heaviest
FROM costliest
     JOIN in_services AS own ON own.name = costliest.name
                                AND own.file IS NOT DISTINCT FROM costliest.file
GROUP BY costliest.name, costliest.file, costliest.self, share
ORDER BY costliest.self DESC, costliest.name, costliest.file
