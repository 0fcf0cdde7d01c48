-- The labels of samples

CREATE OR REPLACE FUNCTION profile_labels(p profile, metric text = NULL)
RETURNS SETOF profile_label_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000 ROWS 10
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_labels(profile, text) IS 'each distinct set of labels and its weight';

-- Unlike profile_filter(), it accepts a profile that has only stacks.
CREATE OR REPLACE FUNCTION profile_store_labelled(p profile, labels jsonb, without jsonb)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 15000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_store_labelled(profile, jsonb, jsonb)
IS 'part of the store: the samples that have these labels, less those that have the others';
