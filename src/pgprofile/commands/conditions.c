/*
 * conditions.c
 *		The conditions by which pgprofile check chooses rows.
 */
#include "pgprofile/commands/conditions.h"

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

/* The name is never the user's.  postgres_fdw would not send it as text. */
static void
append_absence(StringInfo sql, const char *name)
{
	appendStringInfo(
		sql, "NOT tags OPERATOR(pg_catalog.@?) '$.%s ? (@ != null)'", name);
}

char *
tags_condition(const Table *table, const Settings *tags, Parameters *parameters)
{
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfoString(&sql, "(true");
	for (int i = 0; i < tags->count; i++)
	{
		appendStringInfoString(&sql, " AND ");
		if (tags->items[i].value)
			append_test(&sql, table, &tags->items[i], parameters);
		else
			append_absence(&sql, tags->items[i].name);
	}
	appendStringInfoChar(&sql, ')');
	return sql.data;
}

/* A time as PostgreSQL reads it, or an interval such as "2 hours ago". */
static void
append_limit(StringInfo sql, const Table *table, const char *operator,
			 const char * time, Parameters *parameters)
{
	bool is_relative;

	if (time == NULL)
		return;
	is_relative =
		strlen(time) > 3 && strcmp(time + strlen(time) - 3, "ago") == 0;
	if (table->at)
		appendStringInfo(sql, " AND %s", table->at->quoted);
	else
		appendStringInfo(
			sql, " AND (%s.profile_info(%s::%s.profile)).started_at",
			table->db->schema, table->profile->quoted, table->db->schema);

	/* postgres_fdw sends the value of a subquery, but not a call of now(). */
	appendStringInfo(
		sql, " OPERATOR(pg_catalog.%s) (%s$%d::pg_catalog.%s)", operator,
		is_relative ? "SELECT pg_catalog.now() OPERATOR(pg_catalog.+) " : "",
		add_text(parameters, time), is_relative ? "interval" : "timestamptz");
}

char *
common_condition(const Table *table, const Options *options,
				 Parameters *parameters)
{
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfoString(&sql,
						   tags_condition(table, &options->tags, parameters));
	append_limit(&sql, table, ">=", options->since, parameters);
	append_limit(&sql, table, "<", options->until, parameters);
	return sql.data;
}
