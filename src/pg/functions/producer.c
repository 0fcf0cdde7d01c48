/*
 * producer.c
 *		profile_producer(): the host, instance and process that made a profile.
 */
#include "pg/datum/datum.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/jsonb.h"

#include "json/object.h"

#define MAX_TAGS 8

/*
 * The tags that name each level, as Pyroscope's agents, Prometheus, Sentry and
 * OpenTelemetry spell them.  The first that a row has is taken.
 */
static const char *const level_tags[][MAX_TAGS] = {
	{"host", "hostname", "host.name", "host_name", "server_name", "host.id"},
	{"instance", "pod", "k8s.pod.name", "pod_name", "service.instance.id",
	 "container.id", "container_id"},
	{"process", "pid", "process.pid", "process_pid", "profiler_id"},
};

#define LEVELS ((int) lengthof(level_tags))

/* The first of these tags that is there and not null, as text; else 0. */
static Datum
first_tag(Jsonb *tags, const char *const *keys)
{
	for (int i = 0; tags && JB_ROOT_IS_OBJECT(tags) && keys[i]; i++)
	{
		Datum key = text_datum(str_of(keys[i]));
		bool is_null;
		Datum value = jsonb_get_element(tags, &key, 1, &is_null, true);

		if (!is_null)
			return value;
	}
	return (Datum) 0;
}

/* Only Sentry's chunks have a profiler_id. */
static Datum
chunk_profiler_id(const Value *value)
{
	Str id = NO_STR;

	if (value && (value->summary.format == FORMAT_SENTRY ||
				  value->summary.format == FORMAT_ENVELOPE))
		id = json_member_text(value_meta(value), STR("profiler_id"));
	return id.data ? text_datum(id) : (Datum) 0;
}

/* (p, tags) */
SQL_FUNCTION(profile_producer)
{
	Jsonb *tags = PG_ARGISNULL(1) ? NULL : PG_GETARG_JSONB_P(1);
	Datum names[LEVELS];
	bool nulls[LEVELS];
	int count = LEVELS;
	int first = 1;

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	for (int level = 0; level < LEVELS; level++)
	{
		names[level] = first_tag(tags, level_tags[level]);
		if (level == LEVELS - 1 && names[level] == (Datum) 0)
			names[level] = chunk_profiler_id(arg_value(fcinfo, 0, NEED_ALL));
		nulls[level] = names[level] == (Datum) 0;
	}
	PG_RETURN_ARRAYTYPE_P(construct_md_array(names, nulls, 1, &count, &first,
											 TEXTOID, -1, false, TYPALIGN_INT));
}
