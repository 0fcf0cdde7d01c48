/*
 * frame_identity.c
 *		What the rules of analysis/identity make of one frame in a query's row.
 */
#include "pg/datum/datum.h"

#include "analysis/identity/origin.h"
#include "analysis/identity/stable.h"

/* From the first two arguments. */
static Frame
arg_frame(FunctionCallInfo fcinfo, Profile *p)
{
	return (Frame){.name = profile_name(p, arg_text(fcinfo, 0)),
				   .file = profile_name(p, arg_text(fcinfo, 1))};
}

/* (name, file) */
SQL_FUNCTION(profile_store_stable_name)
{
	Profile *p = profile_create(FORMAT_MIXED, DETAIL_STACKS);
	Frame frame = arg_frame(fcinfo, p);

	if (frame.name == NO_STRING)
		PG_RETURN_NULL();
	return text_datum(string_at(p, stable_key(p, frame).name));
}

/* (name, file, module) */
SQL_FUNCTION(profile_store_is_app)
{
	Profile *p = profile_create(FORMAT_MIXED, DETAIL_STACKS);
	Frame frame = arg_frame(fcinfo, p);

	if (frame.name == NO_STRING)
		PG_RETURN_NULL();
	frame.module = profile_name(p, arg_text(fcinfo, 2));
	PG_RETURN_BOOL(guess_in_app(p, &frame) == IN_APP_YES);
}
