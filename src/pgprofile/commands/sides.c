/*
 * sides.c
 *		The two groups of rows that pgprofile check compares.
 */
#include "pgprofile/commands/sides.h"

#include "pgprofile/common/printable.h"

enum
{
	GROUP_IS_AFTER,
	GROUP_ROWS,
	GROUP_SERVICE, /* this and the next only for a store */
	GROUP_KIND,
};

static void
append_test(StringInfo sql, const Table *table, const Setting *tag,
			Parameters *parameters)
{
	const Column *column = table_tag_column(table, tag->name);
	int key = column ? 0 : add_text(parameters, tag->name);
	int value = add_text(parameters, tag->value);

	if (column) /* the parameter is read as the column's type */
		appendStringInfo(sql, "%s OPERATOR(pg_catalog.=) $%d", column->quoted,
						 value);
	else if (table->store) /* which has an index for this */
		appendStringInfo(sql,
						 "tags OPERATOR(pg_catalog.@>) pg_catalog.jsonb_object("
						 "ARRAY[$%d, $%d]::pg_catalog.text[])",
						 key, value);
	else /* also finds a number that the user has stored as one */
		appendStringInfo(sql,
						 "(tags OPERATOR(pg_catalog.->>) $%d::pg_catalog.text) "
						 "OPERATOR(pg_catalog.=) $%d::pg_catalog.text",
						 key, value);
}

static char *
condition(const Table *table, const Settings *tags, Parameters *parameters)
{
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfoString(&sql, "(true");
	for (int i = 0; i < tags->count; i++)
	{
		appendStringInfoString(&sql, " AND ");
		append_test(&sql, table, &tags->items[i], parameters);
	}
	appendStringInfoChar(&sql, ')');
	return sql.data;
}

/* Returns a subquery with is_after and these columns. */
static char *
select_rows(const Sides *sides, const char *columns, Parameters *parameters)
{
	const Table *table = sides->table;
	char *common = condition(table, &sides->options->tags, parameters);
	char *before = condition(table, &sides->options->before, parameters);
	char *after = condition(table, &sides->options->after, parameters);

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

char *
sides_query(const Sides *sides, Parameters *parameters)
{
	const Table *table = sides->table;

	add_text(parameters, argument(sides->options, "metric", NULL));
	add_text(parameters, sides->scale_by);
	add_text(parameters, argument(sides->options, "group-by", "stable"));

	/* The column may be of a domain, hence the cast. */
	return select_rows(sides,
					   psprintf(", %s::%s.profile AS p", table->profile->quoted,
								table->db->schema),
					   parameters);
}

static void
append_tags(StringInfo label, const Settings *tags)
{
	for (int i = 0; i < tags->count; i++)
		appendStringInfo(label, "%s%s=%s", label->len > 0 ? " " : "",
						 tags->items[i].name, tags->items[i].value);
}

static char *
label_of(const Settings *own, const Settings *common)
{
	StringInfoData label;

	initStringInfo(&label);
	append_tags(&label, own);
	append_tags(&label, common);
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
sides_open(const Table *table, const Options *options)
{
	Sides sides = {.table = table,
				   .options = options,
				   .before.label = label_of(&options->before, &options->tags),
				   .after.label = label_of(&options->after, &options->tags),
				   .scale_by = argument(options, "scale-by", "total")};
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
	return sides;
}
