/*
 * services.c
 *		The comparisons that pgprofile check --all-services makes.
 */
#include "pgprofile/commands/services.h"

#include "pgprofile/commands/conditions.h"

enum
{
	SERVICE_NAME,
	SERVICE_KIND,
	SERVICE_ENVIRONMENT,
	SERVICE_PREVIOUS_RELEASE,
	SERVICE_LAST_RELEASE,
};

/* If so, the user has chosen which environments to compare. */
static bool
names_environment(const Options *options)
{
	return find_setting(&options->before, "environment") ||
		   find_setting(&options->after, "environment");
}

/*
 * With --metric, the kinds that do not have it are left out.  Releases are
 * ordered by their first rows, even if those are before --since: a canary and
 * the release before it may both have run throughout the range.
 */
static PGresult *
fetch_services(const Table *table, const Options *options)
{
	const char *metric = find_setting(&options->arguments, "metric");
	Parameters parameters = {0};
	char *condition = common_condition(table, options, &parameters);
	Options unbounded = *options;
	const char *environment =
		names_environment(options)
			? "NULL::pg_catalog.text"
			: "tags OPERATOR(pg_catalog.->>) 'environment'::pg_catalog.text";
	char *sql;

	unbounded.since = NULL;
	if (metric)
		condition =
			psprintf("%s AND EXISTS (SELECT FROM %s.profile_metrics(%s) "
					 "WHERE name OPERATOR(pg_catalog.=) $%d::pg_catalog.text)",
					 condition, table->db->schema,
					 table->db->has_coordinator ? "header" : "p",
					 add_text(&parameters, metric));
	sql = psprintf(
		"SELECT service, kind, environment, releases[2], releases[1] "
		"FROM (SELECT service, kind, environment, "
		"             pg_catalog.array_agg(release "
		"                 ORDER BY first_at DESC, first_id DESC) "
		"                 FILTER (WHERE release IS NOT NULL) AS releases "
		"      FROM (SELECT service, kind, %s AS environment, "
		"                   tags OPERATOR(pg_catalog.->>) "
		"                       'release'::pg_catalog.text AS release, "
		"                   pg_catalog.min(at) AS first_at, "
		"                   pg_catalog.min(id) AS first_id "
		"            FROM %s WHERE %s GROUP BY 1, 2, 3, 4 "
		"            HAVING pg_catalog.bool_or(%s)) AS releases "
		"      GROUP BY 1, 2, 3) AS services "
		"ORDER BY 1, 2, 3",
		environment, table->name,
		common_condition(table, &unbounded, &parameters), condition);
	return require(execute(table->db, sql, &parameters),
				   "could not list the services");
}

/* A copy with one more tag, unless it has that tag already. */
static Settings
with_tag(Settings tags, const char *name, const char *value)
{
	Setting *items;

	if (find_setting(&tags, name))
		return tags;
	items = pg_malloc((tags.count + 1) * sizeof(Setting));
	for (int i = 0; i < tags.count; i++)
		items[i] = tags.items[i];
	items[tags.count] = (Setting){name, value};
	return (Settings){items, tags.count + 1};
}

static Sides
sides_of_service(const Table *table, const Options *options,
				 const PGresult *services, int row)
{
	Options *own = pg_malloc(sizeof(Options));

	*own = *options;
	own->tags =
		with_tag(own->tags, "service", PQgetvalue(services, row, SERVICE_NAME));
	own->tags =
		with_tag(own->tags, "kind", PQgetvalue(services, row, SERVICE_KIND));
	if (!names_environment(options))
		own->tags =
			with_tag(own->tags, "environment",
					 PQgetisnull(services, row, SERVICE_ENVIRONMENT)
						 ? NULL
						 : PQgetvalue(services, row, SERVICE_ENVIRONMENT));
	if (options->after.count + options->after_labels.count == 0)
	{
		if (PQgetisnull(services, row, SERVICE_PREVIOUS_RELEASE))
			return sides_without_rows(table, own);
		own->before =
			with_tag(own->before, "release",
					 PQgetvalue(services, row, SERVICE_PREVIOUS_RELEASE));
		own->after = with_tag(own->after, "release",
							  PQgetvalue(services, row, SERVICE_LAST_RELEASE));
	}
	return sides_open(table, own);
}

Sides *
sides_of_services(const Table *table, const Options *options, int *count)
{
	PGresult *services = fetch_services(table, options);
	Sides *all = pg_malloc(PQntuples(services) * sizeof(Sides));

	*count = PQntuples(services);
	for (int row = 0; row < *count; row++)
		all[row] = sides_of_service(table, options, services, row);
	return all;
}
