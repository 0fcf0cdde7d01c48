/*
 * relabel.c
 *		profile_relabel(), with which pgprofile serve joins a JFR file's labels.
 */
#include "pg/datum/datum.h"

#include "utils/jsonb.h"

#include "analysis/transform/relabel.h"

SQL_FUNCTION(profile_relabel)
{
	Profile *p = arg_profile(fcinfo, 0);
	Jsonb *mapping = PG_GETARG_JSONB_P(1);
	char *text = JsonbToCString(NULL, &mapping->root, (int) VARSIZE(mapping));

	relabel(p, to_utf8(str_of(text)));
	return profile_datum(p);
}
