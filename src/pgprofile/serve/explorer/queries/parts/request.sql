-- For a coordinator: the choice of profiles and samples, as sql/store/shard.sql takes it.
jsonb_build_object(
    'kind', {kind}, 'metric', {metric}, 'tags', {tags},
    'since', {from}, 'until', {to},
    'labels', {labels}, 'except', {except}, 'except_labels', {except_labels},
    'except_since', lower({except_during}), 'except_until', upper({except_during}),
    'only_rows', {labels} IS NOT NULL, 'period', {period},
    'rollups_serve', {rollups_serve})
