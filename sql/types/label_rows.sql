-- The rows of profile_labels()

CREATE TYPE profile_label_row AS (labels jsonb, weight bigint);
COMMENT ON TYPE profile_label_row IS 'a set of labels, and the weight of its samples';
