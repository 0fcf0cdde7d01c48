/*
 * relabel.c
 *		profile_relabel(), with which pgprofile serve joins a JFR file's labels.
 */
#include "pg/datum/datum.h"

#include "analysis/transform/relabel.h"

SQL_FUNCTION(profile_relabel)
{
	Profile *p = arg_profile(fcinfo, 0);

	relabel(p, arg_jsonb_text(fcinfo, 1));
	return profile_datum(p);
}
