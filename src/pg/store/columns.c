/*
 * columns.c
 *		The columns that a store fills in from a profile.
 */
#include "pg/datum/datum.h"

#include "common/string.h"
#include "mb/pg_wchar.h"

#include "json/object.h"
#include "pg/store/columns.h"

Str
profiler_id(const Stored *stored)
{
	/* A chunk has the first, and a transaction's profile one of the others. */
	static const char *const keys[] = {"profiler_id", "event_id", "profile_id"};
	Str meta;
	Str id = NO_STR;

	if (stored->summary.format != FORMAT_SENTRY &&
		stored->summary.format != FORMAT_ENVELOPE)
		return NO_STR;
	meta = stored_meta(stored);
	for (size_t i = 0; i < lengthof(keys); i++)
	{
		if (id.data == NULL || str_equal(id, STR("null")))
			id = json_member(meta, str_of(keys[i]));
	}
	if (!str_starts_with(id, STR("\"")))
		return NO_STR;

	id = json_text(id);
	if (GetDatabaseEncoding() != PG_UTF8 && !pg_is_ascii(id.data))
		return NO_STR;
	return str_of(id.data);
}

SQL_FUNCTION(profile_store_profiler)
{
	Str id = profiler_id(arg_stored(fcinfo, 0, NEED_ALL));

	if (id.data == NULL)
		PG_RETURN_NULL();
	return text_datum(id);
}
