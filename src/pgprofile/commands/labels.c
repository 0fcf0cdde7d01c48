/*
 * labels.c
 *		The labels by which pgprofile check chooses samples, as JSON.
 *
 * The server writes the JSON, since the commands are built without a library
 * for it.
 */
#include "pgprofile/commands/labels.h"

#include "pgprofile/commands/conditions.h"

/* Whether the value is an integer, and some sample has it as a number. */
static bool
is_number(const Table *table, const Options *options, const Setting *label)
{
	Parameters parameters = {0};
	char *condition;
	char *sql;
	PGresult *result;
	bool is_found;
	int name;

	if (label->value[strspn(label->value, "-0123456789")] != '\0')
		return false;
	condition = common_condition(table, options, &parameters);
	name = add_text(&parameters, label->name);
	sql = psprintf(
		"SELECT FROM (SELECT %s::%s.profile FROM %s WHERE %s) AS chosen (p), "
		"            %s.profile_labels(p, NULL::pg_catalog.text) "
		"WHERE (labels OPERATOR(pg_catalog.->) $%d::pg_catalog.text)"
		"      ::pg_catalog.text OPERATOR(pg_catalog.=) $%d::pg_catalog.text "
		"LIMIT 1",
		table->profile->quoted, table->db->schema, table->name, condition,
		table->db->schema, name, add_text(&parameters, label->value));
	result = require(execute(table->db, sql, &parameters),
					 "could not read the labels of the profiles");
	is_found = PQntuples(result) > 0;
	PQclear(result);
	pfree(sql);
	parameters_free(&parameters);
	return is_found;
}

/* Appends an expression that adds these labels to a jsonb object. */
static void
add_labels(StringInfo sql, Parameters *parameters, const Table *table,
		   const Options *options, const Settings *labels)
{
	for (int i = 0; i < labels->count; i++)
	{
		const Setting *label = &labels->items[i];
		int name = add_text(parameters, label->name);

		for (int earlier = 1; earlier < name; earlier += 2)
		{
			if (strcmp(parameters->values[earlier - 1], label->name) == 0)
				usage_error("label \"%s\" is given twice", label->name);
		}
		appendStringInfo(
			sql,
			" OPERATOR(pg_catalog.||) pg_catalog.jsonb_build_object("
			"$%d::pg_catalog.text, $%d::pg_catalog.%s)",
			name, add_text(parameters, label->value),
			is_number(table, options, label) ? "numeric" : "text");
	}
}

char *
labels_as_json(const Table *table, const Options *options, const Settings *own)
{
	Parameters parameters = {0};
	StringInfoData sql;
	PGresult *result;
	char *text;

	initStringInfo(&sql);
	appendStringInfoString(&sql, "SELECT ('{}'::pg_catalog.jsonb");
	add_labels(&sql, &parameters, table, options, &options->labels);
	add_labels(&sql, &parameters, table, options, own);
	appendStringInfoString(&sql, ")::pg_catalog.text");
	result = require(execute(table->db, sql.data, &parameters),
					 "could not use the labels");
	text = pg_strdup(PQgetvalue(result, 0, 0));
	PQclear(result);
	pfree(sql.data);
	parameters_free(&parameters);
	return text;
}
