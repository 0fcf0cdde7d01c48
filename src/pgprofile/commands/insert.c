/*
 * insert.c
 *		Fits an INSERT to a table's columns, and runs it for each document.
 *
 * Only the server knows a document's format.  So the first statement stores
 * any document but OTLP, which it reports, and a second then stores its parts.
 */
#include "pgprofile/commands/insert.h"

#include "mb/pg_wchar.h"

#include "pgprofile/common/resource.h"

/* The format is $2. */
#define DATA_PARAMETER 1

typedef struct Statement
{
	const char *sql;
	Parameters parameters;
	int source_parameter; /* 0 if there is none */
} Statement;

/* A statement's only row. */
enum
{
	RESULT_STORED,
	RESULT_IS_OTLP,
};

struct Insert
{
	const Table *table;
	Statement whole;
	Statement parts;
};

/* A statement in the making. */
typedef struct Draft
{
	const Table *table;
	bool of_parts;
	Statement statement;
	StringInfoData names;
	StringInfoData values;
} Draft;

/* Adds a column.  The caller then appends its value to draft->values. */
static void
add_column(Draft *draft, const char *quoted)
{
	const char *comma = draft->names.len > 0 ? ", " : "";

	appendStringInfo(&draft->names, "%s%s", comma, quoted);
	appendStringInfoString(&draft->values, comma);
}

/* Left without a type, the parameter is read as the column's. */
static int
add_column_with(Draft *draft, const Column *column, const char *text)
{
	int parameter = add_text(&draft->statement.parameters, text);

	add_column(draft, column->quoted);
	appendStringInfo(&draft->values, "$%d", parameter);
	return parameter;
}

/* The user's tags override the file's. */
static void
add_tags_column(Draft *draft, const Settings *tags)
{
	Parameters *parameters = &draft->statement.parameters;
	const Table *table = draft->table;
	const char *comma = "";

	add_column(draft, table->tags->quoted);
	if (draft->of_parts)
		appendStringInfoString(
			&draft->values,
			RESOURCE_TAGS("attributes") " OPERATOR(pg_catalog.||) ");
	appendStringInfoString(&draft->values, "pg_catalog.jsonb_object(ARRAY[");
	for (int i = 0; i < tags->count; i++)
	{
		const Setting *tag = &tags->items[i];

		/* A store does not repeat its service and kind among the tags. */
		if (table->is_store && table_tag_column(table, tag->name))
			continue;
		appendStringInfo(&draft->values, "%s$%d", comma,
						 add_text(parameters, tag->name));
		appendStringInfo(&draft->values, ", $%d",
						 add_text(parameters, tag->value));
		comma = ", ";
	}
	appendStringInfoString(&draft->values, "]::pg_catalog.text[])");
}

static void
add_columns(Draft *draft, const Settings *tags)
{
	const Table *table = draft->table;
	const Column *source = table->source;

	add_column(draft, table->profile->quoted);
	appendStringInfoString(&draft->values, "p");
	if (table->tags && (tags->count > 0 || draft->of_parts))
		add_tags_column(draft, tags);
	for (int i = 0; i < tags->count; i++)
	{
		const Column *column = table_tag_column(table, tags->items[i].name);

		if (column)
			add_column_with(draft, column, tags->items[i].value);
		if (column == source)
			source = NULL;
	}
	if (source)
		draft->statement.source_parameter = add_column_with(draft, source, "");
	if (table->is_store && find_setting(tags, "service") == NULL)
	{
		add_column(draft, "service");
		appendStringInfoString(&draft->values,
							   draft->of_parts ? RESOURCE_SERVICE("attributes")
											   : UNKNOWN_SERVICE);
	}
}

static Statement
write_statement(const Table *table, const Settings *tags, const char *format,
				bool of_parts)
{
	const char *schema = table->db->schema;
	const char *wanted = of_parts ? "is_otlp" : "NOT is_otlp";
	Draft draft = {.table = table, .of_parts = of_parts};

	initStringInfo(&draft.names);
	initStringInfo(&draft.values);
	add_bytes(&draft.statement.parameters, NULL, 0);
	add_text(&draft.statement.parameters, format);
	add_columns(&draft, tags);
	draft.statement.sql = psprintf(
		"WITH parsed AS ("
		"    SELECT *, (%s.profile_info(p)).format "
		"              OPERATOR(pg_catalog.=) 'otlp' AS is_otlp "
		"    FROM %s.%s($1::pg_catalog.bytea, $2::pg_catalog.text) AS f (%s)), "
		"stored AS (INSERT INTO %s (%s) SELECT %s FROM parsed WHERE %s) "
		"SELECT pg_catalog.count(*) FILTER (WHERE %s)::pg_catalog.text, "
		"       pg_catalog.bool_or(is_otlp) IS TRUE "
		"FROM parsed",
		schema, schema, of_parts ? "profile_parse_all" : "profile_parse",
		of_parts ? "p, attributes" : "p", table->name, draft.names.data,
		draft.values.data, wanted, wanted);
	pfree(draft.names.data);
	pfree(draft.values.data);
	return draft.statement;
}

Insert *
insert_plan(const Table *table, const Settings *tags, const char *format)
{
	Insert *insert = pg_malloc0(sizeof(Insert));

	insert->table = table;
	insert->whole = write_statement(table, tags, format, false);
	insert->parts = write_statement(table, tags, format, true);

	/*
	 * Without data this inserts nothing, but a missing privilege or a tag that
	 * does not fit its column shows now, and once.
	 */
	PQclear(require(
		execute(table->db, insert->whole.sql, &insert->whole.parameters),
		psprintf("could not insert into table %s", table->name)));
	return insert;
}

/* A file's name is any bytes, and must not keep the file out. */
static char *
as_utf8(const char *name)
{
	int left = strlen(name);
	StringInfoData text;

	initStringInfo(&text);
	while (left > 0)
	{
		int length = pg_encoding_verifymbstr(PG_UTF8, name, left);

		appendBinaryStringInfo(&text, name, length);
		if (length < left)
			appendStringInfo(&text, "\\x%02x", (unsigned char) name[length++]);
		name += length;
		left -= length;
	}
	return text.data;
}

static PGresult *
run_statement(Database *db, Statement *statement, const char *source,
			  const Document *document)
{
	Parameters *parameters = &statement->parameters;
	char *source_text = as_utf8(source);
	PGresult *result;

	parameters->values[DATA_PARAMETER - 1] = document->bytes;
	parameters->lengths[DATA_PARAMETER - 1] = document->length;
	if (statement->source_parameter)
		parameters->values[statement->source_parameter - 1] = source_text;
	result = execute(db, statement->sql, parameters);
	pfree(source_text);
	return result;
}

static bool
reports_otlp(const PGresult *result)
{
	return PQntuples(result) > 0 && get_boolean(result, 0, RESULT_IS_OTLP);
}

/*
 * Whether the error may be only that OTLP's profiles do not go into one value:
 * a metric with two units, a sum out of range, or a limit.
 */
static bool
may_be_from_joining(const PGresult *result)
{
	const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);

	return state && strstr("22000 22003 54000", state);
}

long
insert_document(Insert *insert, const char *source, const Document *document)
{
	const Table *table = insert->table;
	Database *db = table->db;
	long rows = INSERT_FAILED;
	PGresult *result;

	database_set_subject(db, source);
	result = run_statement(db, &insert->whole, source, document);
	if (db->is_1_0 && reports_otlp(result))
	{
		pg_log_error("%s: OTLP needs version 1.1 of the extension", source);
		pg_log_error_hint(UPDATE_HINT);
		PQclear(result);
		return INSERT_FAILED;
	}
	if (reports_otlp(result) || (!db->is_1_0 && may_be_from_joining(result)))
	{
		PGresult *parts = run_statement(db, &insert->parts, source, document);

		/* For any other format, the first error stands. */
		if (reports_otlp(result) || reports_otlp(parts))
		{
			PQclear(result);
			result = parts;
		}
		else
			PQclear(parts);
	}
	if (succeeded(result, source))
		rows = get_count(result, 0, RESULT_STORED);
	if (reports_otlp(result) && table->tags == NULL)
		pg_log_warning("%s: the attributes of its resources are not kept, as "
					   "table %s has no column \"tags\"",
					   source, table->name);
	PQclear(result);
	return rows;
}
