-- A capture in ClickHouse, with the narrowest integers that hold it.  The first tables are for
-- speed: stack_functions lists each stack's distinct functions in advance, and stack_lists has
-- the same as arrays.
CREATE TABLE frames ORDER BY frame AS
SELECT * FROM file('{directory}/frames.csv', CSV,
                   'frame UInt32, function {frame_type}, name String, file String, line UInt32');

CREATE TABLE functions ORDER BY function AS SELECT DISTINCT function, name, file FROM frames;

CREATE TABLE stacks ORDER BY stack AS
SELECT * FROM file('{directory}/stacks.csv', CSV, 'stack UInt32, frames Array({frame_type})');

CREATE TABLE weights ORDER BY (stack, profile) AS
SELECT *, toUInt8(intDiv(profile, {rows_an_hour})) AS hour
FROM file('{directory}/weights.csv', CSV,
          'profile {profile_type}, stack UInt32, weight {weight_type}');

CREATE TABLE stack_lists ORDER BY stack AS
WITH assumeNotNull((SELECT groupArrayInsertAt(function, frame) FROM frames)) AS function_of
SELECT stack, arrayDistinct(arrayMap(frame -> function_of[frame + 1], frames)) AS functions,
       function_of[frames[-1] + 1] AS leaf
FROM stacks;

CREATE TABLE stack_functions ORDER BY (function, stack) AS
SELECT function, stack, function = leaf AS is_leaf
FROM stack_lists ARRAY JOIN functions AS function;

OPTIMIZE TABLE weights FINAL;
OPTIMIZE TABLE stack_lists FINAL;
OPTIMIZE TABLE stack_functions FINAL;
