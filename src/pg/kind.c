/*
 * kind.c
 *		profile_kind(): what a store calls a profile whose sender did not say.
 */
#include "pg/datum.h"

/* How the default metric's name begins, in pprof, JFR and OTLP. */
static const struct
{
	const char *prefix;
	const char *kind;
} kinds[] = {
	{"alloc", "heap"},			 {"inuse_", "heap"},
	{"live_", "heap"},			 {"malloc_", "heap"},
	{"object_sampler", "heap"},	 {"j9_object_sampler", "heap"},
	{"contentions", "mutex"},	 {"delay", "mutex"},
	{"lock", "mutex"},			 {"native_lock", "mutex"},
	{"park_", "block"},			 {"off_cpu", "block"},
	{"goroutine", "goroutines"}, {"wall", "wall"},
	{"j9_wall", "wall"},
};

SQL_FUNCTION(profile_kind)
{
	const Summary *summary = &arg_value(fcinfo, 0, NEED_HEADER)->summary;
	Str metric = summary->metrics[summary->default_metric].name;

	for (size_t i = 0; i < lengthof(kinds); i++)
		if (str_starts_with(metric, str_of(kinds[i].prefix)))
			return text_datum(str_of(kinds[i].kind));

	/* Pyroscope's Node agent.  In other formats, CPU profiles have wall too. */
	if (summary->format == FORMAT_PPROF &&
		summary_find_metric(summary, STR("wall")) != NOT_FOUND)
		return text_datum(STR("wall"));
	return text_datum(STR("cpu"));
}
