/*
 * fields.h
 *		Rules for a file's fields that several readers share.
 */
#ifndef PROFILE_FIELDS_H
#define PROFILE_FIELDS_H

#include "model/profile.h"

/* A line or column, or 0 if it is out of range, as the -1 for "unknown" is. */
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

/* Many small references can copy one long string into labels or metadata. */
static inline void
check_metadata_bytes(uint64 bytes)
{
	check_limit(bytes, MAX_INPUT_BYTES, "size in bytes of labels and metadata");
}

/* Whether the text form uses the cursor's key, so metadata cannot have it. */
static inline bool
is_reserved_key(const JsonCursor *c)
{
	return json_key_is(c, "profile") || json_key_is(c, "$profile");
}

#endif
