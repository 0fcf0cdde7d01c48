-- Whether a rollup agrees with those of the chosen tags that it keeps.
tags @> {ext}.profile_store_tags(coalesce({tags}, jsonb_build_object()), tag_keys)
