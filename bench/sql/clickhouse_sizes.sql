-- Copies of the tables that hold a capture, for their size alone.  The smaller of the two orders
-- of weights counts.
CREATE TABLE {variant}_frames (
    frame UInt32 CODEC(Delta, {zstd}), function {frame_type} CODEC({zstd}),
    name String CODEC({zstd}), file String CODEC({zstd}), line UInt32 CODEC({zstd})
) ORDER BY frame SETTINGS {settings} AS SELECT * FROM frames;

CREATE TABLE {variant}_stacks (
    stack UInt32 CODEC(Delta, {zstd}), frames Array({frame_type}) CODEC({zstd})
) ORDER BY stack SETTINGS {settings} AS SELECT * FROM stacks;

CREATE TABLE {variant}_weights_by_profile (
    profile {profile_type} CODEC({zstd}), stack UInt32 CODEC(Delta, {zstd}),
    weight {weight_type} CODEC({zstd})
) ORDER BY (profile, stack) SETTINGS {settings} AS SELECT profile, stack, weight FROM weights;

CREATE TABLE {variant}_weights_by_stack (
    profile {profile_type} CODEC(Delta, {zstd}), stack UInt32 CODEC(Delta, {zstd}),
    weight {weight_type} CODEC({zstd})
) ORDER BY (stack, profile) SETTINGS {settings} AS SELECT profile, stack, weight FROM weights;

OPTIMIZE TABLE {variant}_stacks FINAL;
OPTIMIZE TABLE {variant}_weights_by_profile FINAL;
OPTIMIZE TABLE {variant}_weights_by_stack FINAL;
