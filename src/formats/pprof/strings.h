/*
 * pprof/strings.h
 *		A pprof file's string table, through which all of its text is named.
 */
#ifndef PROFILE_PPROF_STRINGS_H
#define PROFILE_PPROF_STRINGS_H

#include "base/protobuf.h"
#include "formats/fields.h"
#include "formats/pprof/schema.h"
#include "model/profile.h"

typedef struct PprofStrings
{
	Profile *p;
	VECTOR(StringId) ids; /* by index */
	uint64 json_bytes;
} PprofStrings;

static inline StringId
pprof_string(const PprofStrings *strings, uint64 index, Span place)
{
	if (index >= strings->ids.count)
		span_fail(place, "string %llu is not among the %u of the string table",
				  (unsigned long long) index, strings->ids.count);
	return strings->ids.items[index];
}

static inline StringId
pprof_string_field(const PprofStrings *strings, const FlatMessage *flat,
				   int number)
{
	return pprof_string(strings, flat->fields[number], flat->place);
}

/* Likewise for a name, path or id, whose length has a limit. */
static inline StringId
pprof_name_field(const PprofStrings *strings, const FlatMessage *flat,
				 int number)
{
	StringId id = pprof_string_field(strings, flat, number);

	check_name_length(string_at(strings->p, id));
	return id;
}

/* A string to copy into JSON.  Many small indexes can name a long one. */
static inline Str
pprof_for_json(PprofStrings *strings, StringId id)
{
	Str text = string_at(strings->p, id);

	strings->json_bytes += text.len;
	check_metadata_bytes(strings->json_bytes);
	return text;
}

#endif
