/*
 * labels.c
 *		The labels by which pgprofile check chooses samples, as JSON.
 */
#include "pgprofile/commands/labels.h"

#include <jansson.h>

#include "pgprofile/commands/conditions.h"

static bool
has_sample(const Table *table, const Options *options, const char *key,
		   json_t *value)
{
	json_t *label = json_pack("{sO}", key, value);
	char *text = json_dumps(label, 0);
	Parameters parameters = {0};
	char *condition = common_condition(table, options, &parameters);
	char *sql = psprintf(
		"SELECT FROM (SELECT %s::%s.profile FROM %s WHERE %s) AS chosen (p), "
		"            %s.profile_labels(p, NULL::pg_catalog.text) "
		"WHERE labels OPERATOR(pg_catalog.@>) $%d::pg_catalog.jsonb LIMIT 1",
		table->profile->quoted, table->db->schema, table->name, condition,
		table->db->schema, add_text(&parameters, text));
	PGresult *result = require(execute(table->db, sql, &parameters),
							   "could not read the labels of the profiles");
	bool is_found = PQntuples(result) > 0;

	PQclear(result);
	pfree(sql);
	free(text);
	json_decref(label);
	return is_found;
}

static void
add_labels(json_t *object, const Table *table, const Options *options,
		   const Settings *labels)
{
	for (int i = 0; i < labels->count; i++)
	{
		const Setting *label = &labels->items[i];
		json_t *number = json_loads(label->value, JSON_DECODE_ANY, NULL);

		if (json_object_get(object, label->name))
			usage_error("label \"%s\" is given twice", label->name);
		if (json_object_set_new(object, label->name,
								json_string(label->value)) != 0)
			usage_error("a label is not valid UTF-8");
		if (json_is_integer(number) &&
			has_sample(table, options, label->name, number))
			json_object_set(object, label->name, number);
		json_decref(number);
	}
}

char *
labels_as_json(const Table *table, const Options *options, const Settings *own)
{
	json_t *object = json_object();
	char *text;

	add_labels(object, table, options, &options->labels);
	add_labels(object, table, options, own);
	text = json_dumps(object, 0);
	json_decref(object);
	return text;
}
