/*
 * sides.c
 *		The two groups of rows that pgprofile check compares.
 */
#include "pgprofile/commands/sides.h"

#include "catalog/pg_type_d.h"

#include "pgprofile/commands/conditions.h"
#include "pgprofile/commands/labels.h"
#include "pgprofile/common/printable.h"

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

static bool
are_same(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

bool
sides_are_same_work(const Sides *sides)
{
	return are_same(sides->before.sample_labels, sides->after.sample_labels) &&
		   are_same(find_setting(&sides->options->before, "transaction"),
					find_setting(&sides->options->after, "transaction"));
}

/* Whether "after" leaves samples that "before" may want, in the same row. */
static bool
shares_rows(const Options *options)
{
	for (int i = 0; i < options->after_labels.count; i++)
	{
		const Setting *label = &options->after_labels.items[i];

		if (!are_same(find_setting(&options->before_labels, label->name),
					  label->value))
			return true;
	}
	return false;
}

/* Unlike IS NOT TRUE, CASE is something that postgres_fdw sends to a shard. */
static char *
side_condition(const Sides *sides, bool is_after, Parameters *parameters)
{
	const Table *table = sides->table;
	const Options *options = sides->options;
	char *common = common_condition(table, options, parameters);
	char *own = tags_condition(
		table, is_after ? &options->after : &options->before, parameters);

	if (is_after || shares_rows(options))
		return psprintf("%s AND %s", common, own);
	return psprintf("%s AND %s AND CASE WHEN %s THEN false ELSE true END",
					common, own,
					tags_condition(table, &options->after, parameters));
}

/* Returns a subquery with is_after and each side's columns, which it names. */
static char *
select_rows(const Sides *sides, const char *before, const char *after,
			const char *grouping, Parameters *parameters)
{
	const char *table = sides->table->name;

	return psprintf("(SELECT false AS is_after%s FROM %s WHERE %s %s UNION ALL "
					" SELECT true%s FROM %s WHERE %s %s) AS sides",
					before, table, side_condition(sides, false, parameters),
					grouping, after, table,
					side_condition(sides, true, parameters), grouping);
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

/* The row's profile, cut to the samples of a side. */
static char *
chosen_samples(const Sides *sides, bool is_after, Parameters *parameters)
{
	const Table *table = sides->table;
	const char *left_out = "NULL::pg_catalog.jsonb";
	const Side *side = is_after ? &sides->after : &sides->before;

	if (side->sample_labels == NULL)
		return profile_column(table);
	if (!is_after)
		left_out =
			psprintf("CASE WHEN %s THEN $%d::pg_catalog.jsonb END",
					 tags_condition(table, &sides->options->after, parameters),
					 add_text(parameters, sides->after.sample_labels));
	return psprintf("%s.profile_store_labelled(%s, $%d::pg_catalog.jsonb, %s)",
					table->db->schema, profile_column(table),
					add_text(parameters, side->sample_labels), left_out);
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

static char *
compared_profile(const Sides *sides, bool is_after, Parameters *parameters)
{
	char *samples = chosen_samples(sides, is_after, parameters);

	if (sides->has_two_units)
		return in_standard_unit(sides->table->db->schema, samples);
	return samples;
}

static void
add_question(const Sides *sides, const char *scale_by, Parameters *parameters)
{
	add_text(parameters, sides->metric);
	add_text(parameters, scale_by);
	add_text(parameters, argument(sides->options, "group-by", "stable"));
}

char *
sides_query(const Sides *sides, const char *scale_by, Parameters *parameters)
{
	char *columns[2];
	char *producer;

	add_question(sides, scale_by, parameters);
	producer = producer_of(sides, profile_column(sides->table), parameters);
	for (int is_after = 0; is_after < 2; is_after++)
		columns[is_after] =
			psprintf(", %s AS p, %s AS producer",
					 compared_profile(sides, is_after, parameters), producer);
	return select_rows(sides, columns[0], columns[1], "", parameters);
}

char *
sides_query_to_merge(const Sides *sides, const char *scale_by,
					 Parameters *parameters)
{
	const Database *db = sides->table->db;
	char *columns[2];

	if (!db->has_coordinator)
		return sides_query(sides, scale_by, parameters);
	add_question(sides, scale_by, parameters);
	for (int is_after = 0; is_after < 2; is_after++)
		columns[is_after] =
			psprintf(", %s.profile_merge(%s) AS p", db->schema,
					 compared_profile(sides, is_after, parameters));
	return select_rows(sides, columns[0], columns[1], "GROUP BY shard",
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
	char *column =
		psprintf(", %s AS p",
				 table->db->has_coordinator ? "header" : profile_column(table));
	PGresult *best;
	char *sql;

	add_text(&parameters, sides->metric);
	sql = psprintf(
		"SELECT name, pg_catalog.count(*)::pg_catalog.text, "
		"       pg_catalog.count(DISTINCT unit)::pg_catalog.text "
		"FROM %s, %s.profile_metrics(p) GROUP BY name "
		"HAVING COALESCE(name OPERATOR(pg_catalog.=) " SIDES_METRIC ", "
		"                pg_catalog.bool_or(is_default)) "
		"ORDER BY pg_catalog.count(*) DESC, name LIMIT 1",
		select_rows(sides, column, column, "", &parameters), table->db->schema);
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
	{
		if (tags->items[i].value)
			appendStringInfo(label, "%s%s=%s", label->len > 0 ? " " : "",
							 tags->items[i].name, tags->items[i].value);
	}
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
	char *sql = psprintf(
		"SELECT is_after, pg_catalog.count(*)::pg_catalog.text%s "
		"FROM %s GROUP BY is_after%s ORDER BY is_after%s",
		keys, select_rows(&sides, keys, keys, "", &parameters), keys, keys);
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
