/*
 * sides.c
 *		The two groups of rows that pgprofile check compares.
 */
#include "pgprofile/commands/sides.h"

#include "catalog/pg_type_d.h"

#include "pgprofile/commands/conditions.h"
#include "pgprofile/commands/labels.h"
#include "pgprofile/common/printable.h"

/* Which side a row is read for.  No table is likely to have such a column. */
#define FOR_AFTER "\"is for after\""

enum
{
	GROUP_IS_AFTER,
	GROUP_ROWS,
	GROUP_SERVICE, /* this and the next only for a store */
	GROUP_KIND,
};

enum
{
	METRIC_NAME,
	METRIC_ROWS,
	METRIC_UNITS,
};

bool
sides_differ_by_labels(const Options *options)
{
	return options->before_labels.count + options->after_labels.count > 0;
}

/* Whether "after" leaves samples that "before" may want, in the same row. */
static bool
shares_rows(const Options *options)
{
	for (int i = 0; i < options->after_labels.count; i++)
	{
		const Setting *label = &options->after_labels.items[i];
		const char *value = find_setting(&options->before_labels, label->name);

		if (value == NULL || strcmp(value, label->value) != 0)
			return true;
	}
	return false;
}

/* Returns a subquery with is_after and these columns. */
static char *
select_rows(const Sides *sides, const char *columns, Parameters *parameters)
{
	const Table *table = sides->table;
	char *common = common_condition(table, sides->options, parameters);
	char *before = tags_condition(table, &sides->options->before, parameters);
	char *after = tags_condition(table, &sides->options->after, parameters);

	if (shares_rows(sides->options))
		return psprintf("(SELECT " FOR_AFTER " AS is_after%s "
						"FROM %s, (VALUES (false), (true)) AS " FOR_AFTER
						" (" FOR_AFTER ") "
						"WHERE %s AND (%s OR %s) AND CASE WHEN " FOR_AFTER
						" THEN %s ELSE %s END) AS sides",
						columns, table->name, common, before, after, after,
						before);
	return psprintf("(SELECT %s IS TRUE AS is_after%s FROM %s "
					"WHERE %s AND (%s OR %s)) AS sides",
					after, columns, table->name, common, before, after);
}

static const char *
argument(const Options *options, const char *name, const char *otherwise)
{
	const char *value = find_setting(&options->arguments, name);

	return value ? value : otherwise;
}

/*
 * A row's tags as one object.  In a table of the user's, any column may be one.
 */
static char *
all_tags(const Table *table)
{
	StringInfoData sql;
	const char *separator = "";

	if (table->store)
		return "tags";
	initStringInfo(&sql);
	appendStringInfo(
		&sql,
		"COALESCE(%s::pg_catalog.jsonb, '{}') OPERATOR(pg_catalog.||) "
		"(SELECT pg_catalog.jsonb_strip_nulls(pg_catalog.to_jsonb(own.*)) "
		" FROM (SELECT ",
		table->tags ? table->tags->quoted : "NULL");
	for (int i = 0; i < table->column_count; i++)
	{
		const Column *column = &table->columns[i];

		if (column->is_string || column->type == INT4OID ||
			column->type == INT8OID || column->type == INETOID ||
			column->type == UUIDOID)
		{
			appendStringInfo(&sql, "%s%s", separator, column->quoted);
			separator = ", ";
		}
	}
	appendStringInfoString(&sql, ") AS own)");
	return sql.data;
}

/* The argument producer of profile_changes(), for this profile. */
static char *
producer_of(const Sides *sides, const char *profile, Parameters *parameters)
{
	const Table *table = sides->table;
	const char *key = sides->options->producer;
	const Column *column;

	if (key == NULL)
		return psprintf("%s.profile_producer(%s, %s)", table->db->schema,
						profile, all_tags(table));
	if (strcmp(key, "none") == 0)
		return "NULL::pg_catalog.text[]";
	column = table_tag_column(table, key);
	if (column)
		return psprintf("ARRAY[%s::pg_catalog.text]", column->quoted);
	return psprintf("ARRAY[tags OPERATOR(pg_catalog.->>) $%d::pg_catalog.text]",
					add_text(parameters, key));
}

/* The column may be of a domain, hence the cast. */
static char *
profile_column(const Table *table)
{
	return psprintf("%s::%s.profile", table->profile->quoted,
					table->db->schema);
}

/* The row's profile, cut to the samples of its side. */
static char *
chosen_samples(const Sides *sides, Parameters *parameters)
{
	const Table *table = sides->table;
	char *matches_after;
	const char *is_after;
	int before;
	int after;

	if (sides->after.sample_labels == NULL)
		return profile_column(table);
	matches_after = tags_condition(table, &sides->options->after, parameters);
	is_after = shares_rows(sides->options) ? FOR_AFTER : matches_after;
	before = add_text(parameters, sides->before.sample_labels);
	after = add_text(parameters, sides->after.sample_labels);
	return psprintf("%s.profile_store_labelled(%s, "
					"CASE WHEN %s THEN $%d::pg_catalog.jsonb ELSE "
					"$%d::pg_catalog.jsonb END, "
					"CASE WHEN NOT %s AND %s THEN $%d::pg_catalog.jsonb END)",
					table->db->schema, profile_column(table), is_after, after,
					before, is_after, matches_after, after);
}

/* The part of this profile that has the metric, in the metric's usual unit. */
static char *
in_standard_unit(const char *schema, const char *profile)
{
	return psprintf(
		"(SELECT part.p FROM (SELECT %s) AS whole (value), "
		"     %s.profile_by_kind(whole.value, NULL::pg_catalog.jsonb) AS part, "
		"     %s.profile_metrics(part.p) AS metric "
		" WHERE metric.name OPERATOR(pg_catalog.=) " SIDES_METRIC ")",
		profile, schema, schema);
}

char *
sides_query(const Sides *sides, const char *scale_by, Parameters *parameters)
{
	char *profile = profile_column(sides->table);
	char *compared;

	add_text(parameters, sides->metric);
	add_text(parameters, scale_by);
	add_text(parameters, argument(sides->options, "group-by", "stable"));
	compared = chosen_samples(sides, parameters);
	if (sides->has_two_units)
		compared = in_standard_unit(sides->table->db->schema, compared);
	return select_rows(sides,
					   psprintf(", %s AS p, %s AS producer", compared,
								producer_of(sides, profile, parameters)),
					   parameters);
}

/*
 * A service's default metric or its unit may change, as when its samples begin
 * to be stored as time too.  So choose a default that every row has.
 */
static void
choose_metric(Sides *sides)
{
	const Table *table = sides->table;
	Parameters parameters = {0};
	char *column = psprintf(", %s AS p", profile_column(table));
	PGresult *best;
	char *sql;

	add_text(&parameters, sides->metric);
	sql = psprintf("SELECT name, pg_catalog.count(*)::pg_catalog.text, "
				   "       pg_catalog.count(DISTINCT unit)::pg_catalog.text "
				   "FROM %s, %s.profile_metrics(p) GROUP BY name "
				   "HAVING COALESCE(name OPERATOR(pg_catalog.=) " SIDES_METRIC
				   ", "
				   "                pg_catalog.bool_or(is_default)) "
				   "ORDER BY pg_catalog.count(*) DESC, name LIMIT 1",
				   select_rows(sides, column, &parameters), table->db->schema);
	best = require(execute(table->db, sql, &parameters),
				   "could not read the metrics of the profiles");
	if (PQntuples(best) > 0 &&
		(sides->metric || get_count(best, 0, METRIC_ROWS) ==
							  sides->before.rows + sides->after.rows))
	{
		sides->metric = pg_strdup(PQgetvalue(best, 0, METRIC_NAME));
		sides->has_two_units = get_count(best, 0, METRIC_UNITS) > 1;
	}
	PQclear(best);
	pfree(sql);
}

static void
append_tags(StringInfo label, const Settings *tags)
{
	for (int i = 0; i < tags->count; i++)
		appendStringInfo(label, "%s%s=%s", label->len > 0 ? " " : "",
						 tags->items[i].name, tags->items[i].value);
}

static char *
label_of(const Options *options, const Settings *tags, const Settings *labels)
{
	StringInfoData label;

	initStringInfo(&label);
	append_tags(&label, tags);
	append_tags(&label, labels);
	if (label.len == 0 && sides_differ_by_labels(options))
		appendStringInfoString(&label, "all others");
	append_tags(&label, &options->tags);
	append_tags(&label, &options->labels);
	return label.data;
}

/*
 * Comparing several services would test their mix of traffic, not their code.
 */
static void __attribute__((noreturn))
refuse_mixture(const Side *side, const PGresult *groups, bool is_after)
{
	pg_log_error("the profiles of %s are of more than one service or kind",
				 side->label);
	for (int i = 0; i < PQntuples(groups); i++)
	{
		if (get_boolean(groups, i, GROUP_IS_AFTER) == is_after)
			pg_log_error_hint("Choose %ld with --service \"%s\" --kind \"%s\".",
							  get_count(groups, i, GROUP_ROWS),
							  printable(PQgetvalue(groups, i, GROUP_SERVICE)),
							  printable(PQgetvalue(groups, i, GROUP_KIND)));
	}
	exit(EXIT_FAILURE);
}

Sides
sides_without_rows(const Table *table, const Options *options)
{
	return (Sides){.table = table,
				   .options = options,
				   .metric = argument(options, "metric", NULL),
				   .before.label = label_of(options, &options->before,
											&options->before_labels),
				   .after.label = label_of(options, &options->after,
										   &options->after_labels)};
}

Sides
sides_open(const Table *table, const Options *options)
{
	Sides sides = sides_without_rows(table, options);
	const char *keys = table->store ? ", service, kind" : "";
	Parameters parameters = {0};
	char *sql =
		psprintf("SELECT is_after, pg_catalog.count(*)::pg_catalog.text%s "
				 "FROM %s GROUP BY is_after%s ORDER BY is_after%s",
				 keys, select_rows(&sides, keys, &parameters), keys, keys);
	PGresult *groups = require(execute(table->db, sql, &parameters),
							   "could not select the profiles");

	for (int i = 0; i < PQntuples(groups); i++)
	{
		bool is_after = get_boolean(groups, i, GROUP_IS_AFTER);
		Side *side = is_after ? &sides.after : &sides.before;

		if (side->rows > 0)
			refuse_mixture(side, groups, is_after);
		side->rows = get_count(groups, i, GROUP_ROWS);
	}
	PQclear(groups);
	pfree(sql);
	choose_metric(&sides);
	if (options->labels.count > 0 || sides_differ_by_labels(options))
	{
		sides.before.sample_labels =
			labels_as_json(table, options, &options->before_labels);
		sides.after.sample_labels =
			labels_as_json(table, options, &options->after_labels);
	}
	return sides;
}
