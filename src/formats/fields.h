/*
 * fields.h
 *		Rules for a file's fields that several readers share.
 */
#ifndef PROFILE_FIELDS_H
#define PROFILE_FIELDS_H

#include "model/profile.h"

/* A line or column in protobuf.  Some producers write -1 if it is unknown. */
static inline int32
position_or_unknown(uint64 position)
{
	return position <= PG_INT32_MAX ? (int32) position : 0;
}

/* For the next metric: a second "cpu" gets its position, as in "cpu_2". */
static inline Str
unused_metric_name(const Profile *p, Str name)
{
	while (profile_find_metric(p, name) != NOT_FOUND)
		name = str_of(psprintf("%.*s_%u", (int) name.len, name.data,
							   p->metrics.count + 1));
	return name;
}

#endif
