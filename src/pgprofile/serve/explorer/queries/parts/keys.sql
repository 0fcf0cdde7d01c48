-- The tags that must be told apart to choose the profiles.
ARRAY(SELECT jsonb_object_keys({tags} || coalesce({except}, jsonb_build_object())))
