/*
 * pprof/kinds.c
 *		What Go's pprof expects of a profile with certain sample types.
 */
#include "formats/pprof/kinds.h"

#include "model/timeline.h"

#define MAX_TYPES 4

typedef struct Kind
{
	const char *period_type;
	const char *period_unit;
	const char *types[MAX_TYPES + 1]; /* ending in NULL */
} Kind;

static const Kind kinds[] = {
	{"cpu", "nanoseconds", {"samples", "cpu"}},
	{"space",
	 "bytes",
	 {"alloc_objects", "alloc_space", "inuse_objects", "inuse_space"}},
	{"contentions", "count", {"contentions", "delay"}},
};

static bool
is_of_kind(const Profile *p, const Kind *kind, uint32 *order)
{
	uint32 count = 0;

	for (; kind->types[count] != NULL; count++)
	{
		order[count] = profile_find_metric(p, str_of(kind->types[count]));
		if (order[count] == NOT_FOUND)
			return false;
	}
	return count == p->metrics.count;
}

void
pprof_recognize_kind(const Profile *p, uint32 *order, Str *period_type,
					 Str *period_unit)
{
	Str name = string_at(p, p->metrics.items[0].name);

	for (int i = 0; i < lengthof(kinds); i++)
	{
		if (is_of_kind(p, &kinds[i], order))
		{
			*period_type = str_of(kinds[i].period_type);
			*period_unit = str_of(kinds[i].period_unit);
			return;
		}
	}
	for (uint32 m = 0; m < p->metrics.count; m++)
		order[m] = m;
	*period_type = *period_unit = NO_STR;

	/*
	 * Goroutines, threads, or whatever a program counts with pprof.NewProfile.
	 */
	if (p->format == FORMAT_PPROF && p->metrics.count == 1 &&
		!str_equal(name, SAMPLES) &&
		str_equal(string_at(p, p->metrics.items[0].unit), COUNT))
	{
		*period_type = name;
		*period_unit = COUNT;
	}
}
