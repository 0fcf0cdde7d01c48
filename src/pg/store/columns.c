/*
 * columns.c
 *		The columns that a store fills in from a profile.
 */
#include "pg/datum/datum.h"

#include "common/string.h"
#include "mb/pg_wchar.h"

#include "json/object.h"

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

/* What to call a profile whose sender did not say. */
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

/*
 * The string by which Sentry's spans know a profile.  One that the database's
 * encoding might lack gives NULL, so that the profile can be stored all the
 * same.
 */
SQL_FUNCTION(profile_store_profiler)
{
	const Stored *stored = arg_stored(fcinfo, 0, NEED_ALL);
	Str meta;
	Str id;

	if (stored->summary.format != FORMAT_SENTRY &&
		stored->summary.format != FORMAT_ENVELOPE)
		PG_RETURN_NULL();
	meta = stored_meta(stored);
	id = json_member(meta, STR("profiler_id"));
	if (id.data == NULL || str_equal(id, STR("null")))
		id = json_member(meta, STR("event_id"));
	if (!str_starts_with(id, STR("\"")))
		PG_RETURN_NULL();

	id = json_text(id);
	if (GetDatabaseEncoding() != PG_UTF8 && !pg_is_ascii(id.data))
		PG_RETURN_NULL();
	return text_datum(str_of(id.data));
}
