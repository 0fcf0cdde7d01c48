/*
 * search.c
 *		The GIN operator class for p @> 'name'.
 *
 * The keys are hashes of names, so that no name is too long for the index.  A
 * match is therefore always rechecked.
 */
#include "pg/datum/datum.h"

#include "common/hashfn.h"

static Datum
name_key(Str name)
{
	return Int32GetDatum(
		(int32) hash_bytes((const unsigned char *) name.data, (int) name.len));
}

SQL_FUNCTION(profile_gin_extract_value)
{
	Profile *p = stored_decode_frames(arg_stored(fcinfo, 0, NEED_STACKS));
	int32 *count = (int32 *) PG_GETARG_POINTER(1);
	Datum *keys = new_array(Datum, p->frames.keys.count);
	bool *seen = new_array(bool, p->strings.keys.count + 1);

	*count = 0;
	for (uint32 i = 0; i < p->frames.keys.count; i++)
	{
		StringId name = frame_at(p, i)->name;

		CHECK_FOR_INTERRUPTS();
		if (!seen[name])
			keys[(*count)++] = name_key(string_at(p, name));
		seen[name] = true;
	}
	PG_RETURN_POINTER(keys);
}

SQL_FUNCTION(profile_gin_extract_query)
{
	Datum *key = new_array(Datum, 1);

	*key = name_key(arg_text(fcinfo, 0));
	*(int32 *) PG_GETARG_POINTER(1) = 1;
	PG_RETURN_POINTER(key);
}

SQL_FUNCTION(profile_gin_consistent)
{
	const bool *present = (const bool *) PG_GETARG_POINTER(0);
	bool *recheck = (bool *) PG_GETARG_POINTER(5);

	*recheck = true;
	PG_RETURN_BOOL(present[0]);
}
