-- The same, cut to the samples that have the labels and are not on the other side of a comparison.
-- OFFSET 0 has each row cut only once.  It keeps later conditions out, so one is repeated here.
(SELECT id, at, tags,
        {ext}.profile_store_labelled(
            p, {labels}, CASE WHEN NOT {is_apart} THEN {except_labels} END) AS p
 FROM {chosen_rows}
   AND ({one_in} IS NULL OR hashint8(id) % {one_in} = 0)
 OFFSET 0) AS profiles
WHERE true
