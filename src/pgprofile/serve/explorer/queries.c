/*
 * queries.c
 *		Completes the explorer's queries.
 */
#include "pgprofile/serve/explorer/queries.h"

#include "fe_utils/string_utils.h"
#include "mb/pg_wchar.h"

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/delivery/delivery.h"
#include "pgprofile/serve/explorer/files.h"

#define BEFORE "before."
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"
#define NAME_CHARACTERS WORD_CHARACTERS "."
#define STORE "{store}"
#define COORDINATOR "(coordinator)"
#define SHARDS "(shards)"

/* Any other argument is text. */
static const struct
{
	const char *name;
	const char *type;
} types[] = {
	{"from", "timestamptz"},  {"to", "timestamptz"},
	{"step", "interval"},	  {"tags", "jsonb"},
	{"series", "jsonb"},	  {"id", "bigint"},
	{"one_in", "integer"},	  {"offsets", "int8range"},
	{"inverted", "boolean"},  {"sample", "integer"},
	{"since", "timestamptz"}, {"until", "timestamptz"},
	{"except", "jsonb"},	  {"except_during", "tstzrange"},
	{"labels", "jsonb"},	  {"except_labels", "jsonb"},
};

/*
 * Of a part's variants, the first counts whose arguments are present.  A part
 * without variants is the file of its name.
 *
 * Two needs are no arguments.  COORDINATOR holds if the store is one.  SHARDS
 * holds if its shards can also choose the samples, which they cannot for a
 * trace or an endpoint.
 */
static const struct
{
	const char *name;
	const char *needs[2];
	const char *file;
} parts[] = {
	{"header", {COORDINATOR}, "shards/header"},
	{"latest_sums", {COORDINATOR}, "shards/latest_sums"},
	{"missing", {COORDINATOR}, "shards/missing"},
	{"has_id", {COORDINATOR}, "shards/has_id"},
	{"trace_label", {COORDINATOR}, "shards/trace_label"},
	{"counted_points", {SHARDS}, "shards/counted_points"},
	{"merged_points", {SHARDS}, "shards/merged_points"},
	{"weighed_points", {SHARDS}, "shards/weighed_points"},
	{"weight_of_point", {SHARDS}, "shards/weight"},
	{"testable_rows", {SHARDS}, "shards/testable_rows"},
	{"weighed", {SHARDS}, "shards/weighed"},
	{"labelled_rows", {SHARDS}, "shards/labelled_rows"},
	{"labelled_sample", {SHARDS}, "shards/labelled_sample"},
	{"label_sets", {SHARDS}, "shards/label_sets"},
	{"timed_calls", {SHARDS}, "shards/timed_calls"},
	{"rows", {"except_labels"}, "rows_as_they_are"},
	{"rows", {"except"}, "rows_apart"},
	{"rows", {NULL}, "rows_as_they_are"},
	{"chosen_samples", {"labels"}, "samples_with_labels"},
	{"chosen_samples", {NULL}, "all_samples"},
	{"chosen_rows", {"label"}, "rows_of_label"},
	{"chosen_rows", {"sample"}, "rows_of_sample"},
	{"chosen_rows", {"spans"}, "rows_of_spans"},
	{"chosen_rows", {NULL}, "rows"},
	{"is_apart", {"except"}, "is_apart"},
	{"is_apart", {NULL}, "true"},
	{"sums", {"id"}, "no_sums"},
	{"sums", {"label"}, "no_sums"},
	{"sums", {"labels"}, "no_sums"},
	{"sums", {"spans"}, "no_sums"},
	{"sums", {"except"}, "no_sums"},
	{"sums", {"ignore"}, "no_sums"},
	{"sums", {NULL}, "sums"},
	{"whole", {"id", "label"}, "merge_one_traced"},
	{"whole", {"id", "spans"}, "merge_one_traced"},
	{"whole", {"id", "labels"}, "merge_one_labelled"},
	{"whole", {"id"}, "merge_one"},
	{"whole", {"label"}, "merge_rows"},
	{"whole", {"labels"}, "merge_rows"},
	{"whole", {"spans"}, "merge_rows"},
	{"whole", {"except"}, "merge_rows"},
	{"whole", {NULL}, "merge"},
	{"merge", {"mean"}, "mean"},
	{"merge", {NULL}, "sum_as_it_is"},
	{"sum", {"ignore"}, "wanted_of_whole"},
	{"sum", {NULL}, "whole_as_it_is"},
	{"wanted", {"ignore"}, "wanted_not_ignored"},
	{"wanted", {NULL}, "wanted"},
	{"detail", {"offsets"}, "detail_in_time"},
	{"detail", {"focus1", "shares"}, "detail_in_share"},
	{"detail", {"focus1"}, "detail_in_focus"},
	{"detail", {NULL}, "detail"},
	{"points", {"label"}, "points_of_rows"},
	{"points", {"labels"}, "points_of_rows"},
	{"points", {"spans"}, "points_of_rows"},
	{"points", {NULL}, "points"},
	{"rollups_serve", {"period"}, "rollups_serve"},
	{"rollups_serve", {NULL}, "false"},
	{"named", {"line"}, "named_by_line"},
	{"named", {"aliases"}, "named_anew"},
	{"named", {NULL}, "named"},
	{"weight", {"name"}, "weight_of_function"},
	{"weight", {NULL}, "weight"},
	{"weight_of_point", {"name", "aliases"}, "weight_of_function"},
	{"weight_of_point", {"name", "ignore"}, "weight_of_function"},
	{"weight_of_point", {"name", "line"}, "weight_of_function"},
	{"weight_of_point", {"name"}, "weight_in_sums"},
	{"weight_of_point", {NULL}, "weight"},
	{"weighed_stacks", {"name"}, "stacks_of_function"},
	{"weighed_stacks", {NULL}, "all_stacks"},
	{"weighed", {"spans"}, "weighed_parts"},
	{"weighed", {NULL}, "weighed"},
	{"fleet_points", {"period"}, "fleet_rollups"},
	{"fleet_points", {NULL}, "fleet_rows"},
	{"fleet_weights", {"by_day"}, "fleet_days"},
	{"fleet_weights", {NULL}, "fleet_hours"},
};

typedef struct Completion
{
	Query query;
	const Request *request;
	const Database *db;
} Completion;

static const char *
argument(const Completion *c, const char *name, bool is_before)
{
	char *before_name = psprintf(BEFORE "%s", name);
	const char *value =
		is_before ? request_argument(c->request, before_name) : NULL;

	pfree(before_name);
	if (value == NULL)
		return request_argument(c->request, name);
	return *value != '\0' ? value : NULL;
}

static void
append_both(Completion *c, const char *text, size_t length)
{
	appendBinaryStringInfo(&c->query.sql, text, (int) length);
	appendBinaryStringInfo(&c->query.shown, text, (int) length);
}

/* As quote_literal() writes it, but in any setting of the server. */
static void
append_literal(StringInfo out, const char *value)
{
	PQExpBuffer literal = createPQExpBuffer();

	if (strchr(value, '\\'))
		appendPQExpBufferChar(literal, ESCAPE_STRING_SYNTAX);
	appendStringLiteral(literal, value, PG_UTF8, false);
	appendStringInfoString(out, literal->data);
	destroyPQExpBuffer(literal);
}

/* The type is NULL for text. */
static void
append_value(Completion *c, const char *value, const char *type)
{
	appendStringInfo(&c->query.sql, "$%d::%s",
					 add_text(&c->query.parameters, value),
					 type ? type : "text");
	if (value)
		append_literal(&c->query.shown, value);
	else
		appendStringInfoString(&c->query.shown, "NULL");
	if (type)
		appendStringInfo(&c->query.shown, "::%s", type);
}

bool
may_read_service(const Request *request, const char *service)
{
	if (request->visible.head == NULL)
		return true;
	for (SimpleStringListCell *s = request->visible.head; service && s;
		 s = s->next)
	{
		if (strcmp(s->val, service) == 0)
			return true;
	}
	return false;
}

static void
append_argument(Completion *c, const char *name, bool is_before)
{
	const char *value = argument(c, name, is_before);
	const char *type = NULL;

	for (size_t i = 0; i < lengthof(types); i++)
		if (strcmp(types[i].name, name) == 0)
			type = types[i].type;

	/* To a function of the store, a null service means all of them. */
	if (strcmp(name, "service") == 0 && !may_read_service(c->request, value))
		c->query.is_forbidden = true;
	append_value(c, value, type);
}

static void
append_string(Completion *c, const char *text)
{
	append_both(c, text, strlen(text));
}

static void
append_qualified(Completion *c, const char *name)
{
	char *quoted =
		PQescapeIdentifier(c->db->conn, config.store, strlen(config.store));

	if (quoted == NULL)
		pg_fatal("invalid name of a store: %s", PQerrorMessage(c->db->conn));
	append_string(c, quoted);
	append_string(c, ".");
	append_string(c, name);
	PQfreemem(quoted);
}

static bool
starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void
append_visible_rows(Completion *c, const char *relation, bool has_alias)
{
	/* Qualified, so that it cannot be an outer query's column. */
	append_string(c, "(SELECT * FROM ");
	append_qualified(c, relation);
	append_string(c, " AS own WHERE own.service = ANY (");
	append_value(c, c->query.visible, "text[]");
	append_string(c, "))");
	if (!has_alias)
	{
		append_string(c, " AS ");
		append_string(c, relation);
	}
}

/* Takes the text after {store}, and returns what follows the object's name. */
static const char *
append_store_object(Completion *c, const char *text)
{
	const char *start = text + (*text == '.');
	const char *rest = start + strspn(start, WORD_CHARACTERS);
	char *name = pnstrdup(start, rest - start);

	if (c->query.visible == NULL || strcmp(name, "settings") == 0 ||
		starts_with(rest, "({service},") || starts_with(rest, "({service})"))
		append_qualified(c, name);
	else if (*name == '\0' || *rest == '(')
		c->query.is_forbidden = true;
	else
		append_visible_rows(c, name, starts_with(rest, " AS "));
	pfree(name);
	return rest;
}

static bool
is_met(const Completion *c, const char *need, bool is_before)
{
	if (strcmp(need, SHARDS) == 0)
		return store_is_coordinator() && !argument(c, "spans", is_before) &&
			   !argument(c, "label", is_before);
	if (strcmp(need, COORDINATOR) == 0)
		return store_is_coordinator();
	return argument(c, need, is_before) != NULL;
}

static const char *
file_of_part(const Completion *c, const char *name, bool is_before)
{
	for (size_t i = 0; i < lengthof(parts); i++)
	{
		bool fits = strcmp(parts[i].name, name) == 0;

		for (size_t n = 0; n < lengthof(parts[i].needs); n++)
			fits = fits && (parts[i].needs[n] == NULL ||
							is_met(c, parts[i].needs[n], is_before));
		if (fits)
			return parts[i].file;
	}
	return name;
}

/* The text of a part after its opening comment, or NULL if it is not a part. */
static const char *
find_part(const Completion *c, const char *name, bool is_before)
{
	char *path = psprintf("/pgprofile/serve/explorer/queries/parts/%s.sql",
						  file_of_part(c, name, is_before));
	const char *text = explorer_file(path);

	pfree(path);
	while (text && starts_with(text, "--"))
		text = strchr(text, '\n') + 1;
	return text;
}

/* NOLINTBEGIN(misc-no-recursion): parts nest as our files say, a few deep */

static void append_text(Completion *c, const char *text, bool is_before);

static void
append_named(Completion *c, const char *name, bool is_before)
{
	const char *part = find_part(c, name, is_before);

	if (starts_with(name, BEFORE))
		append_named(c, name + strlen(BEFORE), true);
	else if (strcmp(name, "ext") == 0)
		append_string(c, c->db->schema);
	else if (part)
		append_text(c, part, is_before);
	else
		append_argument(c, name, is_before);
}

/* Lines the text up under its first line, and leaves out its last newline. */
static void
append_text(Completion *c, const char *text, bool is_before)
{
	StringInfo shown = &c->query.shown;
	const char *newline = strrchr(shown->data, '\n');
	int indent = (int) strlen(newline ? newline + 1 : shown->data);

	while (*text != '\0' && strcmp(text, "\n") != 0)
	{
		size_t length = *text == '{' ? strspn(text + 1, NAME_CHARACTERS) : 0;

		if (starts_with(text, STORE))
		{
			text = append_store_object(c, text + strlen(STORE));
			continue;
		}
		if (length > 0)
		{
			char *name = pnstrdup(text + 1, length);

			append_named(c, name, is_before);
			pfree(name);
			text += length + strlen("{}");
			continue;
		}
		append_both(c, text, 1);
		if (*text++ == '\n')
			appendStringInfoSpaces(shown, indent);
	}
}

/* NOLINTEND(misc-no-recursion) */

/* An array's literal, or NULL if the list is empty. */
static char *
array_of(const SimpleStringList *list)
{
	PQExpBufferData array;

	if (list->head == NULL)
		return NULL;
	initPQExpBuffer(&array);
	appendPQExpBufferChar(&array, '{');
	for (SimpleStringListCell *c = list->head; c; c = c->next)
		appendPGArray(&array, c->val);
	appendPQExpBufferChar(&array, '}');
	if (PQExpBufferDataBroken(array))
		pg_fatal("out of memory");
	return array.data;
}

Query
query_complete(const char *template, const Request *request, const Database *db)
{
	Completion c = {.request = request, .db = db};

	c.query.visible = array_of(&request->visible);
	initStringInfo(&c.query.sql);
	initStringInfo(&c.query.shown);
	append_text(&c, template, false);
	appendStringInfoChar(&c.query.shown, ';');
	return c.query;
}

void
query_free(Query *query)
{
	pfree(query->sql.data);
	pfree(query->shown.data);
	pg_free(query->visible);
	parameters_free(&query->parameters);
}
