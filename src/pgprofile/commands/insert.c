/*
 * insert.c
 *		Fits a statement to a table or a store, and runs it for each document.
 *
 * Only the server knows a document's format.  So the first statement stores
 * any document but OTLP, which it reports, and a second then stores its parts.
 *
 * A table gets an INSERT of the columns that it has.  A store gets its rows
 * from profile_store_add(), as it does from the server.
 */
#include "pgprofile/commands/insert.h"

#include "base/limits.h"
#include "pgprofile/common/printable.h"

/* The format is $2. */
#define DATA_PARAMETER 1
#define SIZE_PARAMETER 3

/* As in Pyroscope, the value "false" asks a store to take no differences. */
#define DELTA_TAG "__delta__"

/* A statement, with the parameters that are the same for every document. */
typedef struct Plan
{
	const char *sql;
	Parameters parameters;
	int source_parameter; /* 0 if there is none */
} Plan;

/* A statement's only row. */
enum
{
	RESULT_STORED,
	RESULT_IS_OTLP,
};

struct Insert
{
	const Table *table;
	Plan whole;
	Plan parts;
	DebugFiles *debug_files; /* may be NULL */
	Plan needs;				 /* asks which of them a document needs */
};

/* A statement that is being built. */
typedef struct Draft
{
	const Table *table;
	const Options *options;
	bool of_parts;
	Plan plan;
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
	int parameter = add_text(&draft->plan.parameters, text);

	add_column(draft, column->quoted);
	appendStringInfo(&draft->values, "$%d", parameter);
	return parameter;
}

/* Appends the value of "tags".  The user's override the file's. */
static void
append_tags(Draft *draft, const Settings *tags)
{
	Parameters *parameters = &draft->plan.parameters;
	const Table *table = draft->table;
	const char *comma = "";

	if (draft->of_parts)
		appendStringInfo(&draft->values,
						 "%s.profile_store_resource_tags("
						 "COALESCE(attributes, '{}')) "
						 "OPERATOR(pg_catalog.||) ",
						 table->db->schema);
	appendStringInfoString(&draft->values, "pg_catalog.jsonb_object(ARRAY[");
	for (int i = 0; i < tags->count; i++)
	{
		const Setting *tag = &tags->items[i];

		/* A store keeps its service, kind and instructions out of the tags. */
		if (table->store && (table_tag_column(table, tag->name) ||
							 strcmp(tag->name, DELTA_TAG) == 0))
			continue;
		appendStringInfo(&draft->values, "%s$%d", comma,
						 add_text(parameters, tag->name));
		appendStringInfo(&draft->values, ", $%d",
						 add_text(parameters, tag->value));
		comma = ", ";
	}
	appendStringInfoString(&draft->values, "]::pg_catalog.text[])");
}

/* A profile's own start takes precedence over --at. */
static void
add_time_column(Draft *draft)
{
	const Table *table = draft->table;

	if (table->at == NULL || find_setting(&draft->options->tags, "at"))
		usage_error("--at needs --store, or a table with a column \"at\" that "
					"no tag fills");
	add_column(draft, table->at->quoted);
	appendStringInfo(&draft->values,
					 "COALESCE((%s.profile_info(p)).started_at, "
					 "$%d::pg_catalog.timestamptz)",
					 table->db->schema,
					 add_text(&draft->plan.parameters, draft->options->at));
}

static void
add_columns(Draft *draft, const Settings *tags)
{
	const Table *table = draft->table;
	const Column *source = table->source;

	add_column(draft, table->profile->quoted);
	appendStringInfoString(&draft->values, "p");
	if (table->tags && (tags->count > 0 || draft->of_parts))
	{
		add_column(draft, table->tags->quoted);
		append_tags(draft, tags);
	}
	for (int i = 0; i < tags->count; i++)
	{
		const Column *column = table_tag_column(table, tags->items[i].name);

		if (column)
			add_column_with(draft, column, tags->items[i].value);
		if (column == source)
			source = NULL;
	}
	if (draft->options->at)
		add_time_column(draft);
	if (source)
		draft->plan.source_parameter = add_column_with(draft, source, "");
}

/* The rest of a statement for a table, up to its count of the rows stored. */
static char *
write_table_insert(Draft *draft, const Settings *tags, const char *wanted)
{
	add_columns(draft, tags);
	return psprintf(
		", stored AS (INSERT INTO %s (%s) SELECT %s FROM parsed WHERE %s) "
		"SELECT pg_catalog.count(*) FILTER (WHERE %s)",
		draft->table->name, draft->names.data, draft->values.data, wanted,
		wanted);
}

/*
 * What the user says of files that have counters; see sql/store/counters.sql.
 */
static const char *
snapshots_of(const Settings *tags)
{
	const char *delta = find_setting(tags, DELTA_TAG);

	if (delta == NULL)
		return "unknown";
	if (strcmp(delta, "true") != 0 && strcmp(delta, "false") != 0)
		pg_fatal("the tag " DELTA_TAG " must be true or false");
	return strcmp(delta, "true") == 0 ? "files" : NULL;
}

/* A store's statement.  Given no profile, the function checks privileges. */
static char *
write_store_call(Draft *draft, const Settings *tags, const char *wanted)
{
	Parameters *parameters = &draft->plan.parameters;
	const char *schema = draft->table->db->schema;
	int store = add_text(parameters, draft->table->store);
	int service = add_text(parameters, find_setting(tags, "service"));
	int kind = add_text(parameters, find_setting(tags, "kind"));
	int at = add_text(parameters, draft->options->at);
	int unit = add_text(parameters, draft->options->unit);
	int snapshots = add_text(parameters, snapshots_of(tags));

	append_tags(draft, tags);
	return psprintf(
		"SELECT pg_catalog.sum((%s.profile_store_add("
		"    store => $%d::pg_catalog.text, p => CASE WHEN %s THEN p END, "
		"    service => COALESCE($%d::pg_catalog.text, "
		"        %s.profile_store_resource_service(%s)), "
		"    kind => $%d::pg_catalog.text, at => NULL::pg_catalog.timestamptz, "
		"    received => COALESCE($%d::pg_catalog.timestamptz, "
		"pg_catalog.now()), "
		"    stated => pg_catalog.jsonb_object(ARRAY['units', "
		"$%d::pg_catalog.text]), "
		"    snapshots => $%d::pg_catalog.text, tags => %s)).stored)",
		schema, store, wanted, service, schema,
		draft->of_parts ? "attributes" : "NULL::pg_catalog.jsonb", kind, at,
		unit, snapshots, draft->values.data);
}

/* Adds the first parameters, and returns a FROM item with their profiles. */
static char *
write_parsing(Plan *plan, const char *schema, const char *format, bool of_parts)
{
	add_bytes(&plan->parameters, NULL, 0);
	add_text(&plan->parameters, format);
	add_text(&plan->parameters, NULL);
	return psprintf(
		"%s.%s(CASE WHEN pg_catalog.set_config('" FILE_SIZE_SETTING "', "
		"                    $3::pg_catalog.text, true) IS NOT NULL "
		"           THEN $1::pg_catalog.bytea END, "
		"      $2::pg_catalog.text) AS f (%s)",
		schema, of_parts ? "profile_parse_all" : "profile_parse",
		of_parts ? "p, attributes" : "p");
}

static Plan
write_plan(const Insert *insert, const Options *options, const char *format,
		   bool of_parts)
{
	const Table *table = insert->table;
	const char *schema = table->db->schema;
	const char *wanted = of_parts ? "is_otlp" : "NOT is_otlp";
	const Settings *tags = &options->tags;
	Draft draft = {.table = table, .options = options, .of_parts = of_parts};
	char *parsing = write_parsing(&draft.plan, schema, format, of_parts);
	char *named = debug_files_apply(insert->debug_files, "p");
	char *storing;

	initStringInfo(&draft.names);
	initStringInfo(&draft.values);
	storing = table->store ? write_store_call(&draft, tags, wanted)
						   : write_table_insert(&draft, tags, wanted);
	draft.plan.sql = psprintf(
		"WITH parsed AS ("
		"    SELECT %s AS p, %s (%s.profile_info(p)).format "
		"                       OPERATOR(pg_catalog.=) 'otlp' AS is_otlp "
		"    FROM %s) "
		"%s::pg_catalog.text, pg_catalog.bool_or(is_otlp) IS TRUE FROM parsed",
		named, of_parts ? "attributes," : "", schema, parsing, storing);
	pfree(parsing);
	pfree(named);
	pfree(storing);
	pfree(draft.names.data);
	pfree(draft.values.data);
	return draft.plan;
}

Insert *
insert_plan(const Table *table, const Options *options, const char *format,
			DebugFiles *debug_files)
{
	Insert *insert = pg_malloc0(sizeof(Insert));

	insert->table = table;
	insert->debug_files = debug_files;
	insert->whole = write_plan(insert, options, format, false);
	insert->parts = write_plan(insert, options, format, true);
	if (debug_files)
	{
		char *parsing =
			write_parsing(&insert->needs, table->db->schema, format, true);

		insert->needs.sql = debug_files_needs(debug_files, parsing);
		pfree(parsing);
	}

	/*
	 * Without data this inserts nothing, but a missing privilege or a tag that
	 * does not fit its column shows now, and once.
	 */
	PQclear(require(
		execute(table->db, insert->whole.sql, &insert->whole.parameters),
		psprintf("could not insert into table %s", table->name)));
	return insert;
}

static PGresult *
run_plan(Database *db, Plan *plan, const char *source, const Document *document)
{
	Parameters *parameters = &plan->parameters;
	char *source_text = as_utf8(source);
	char *size =
		psprintf(INT64_FORMAT, Min(document->encoded_bytes, LARGE_FILE_BYTES));
	PGresult *result;

	/* The limits on a small file follow its size before it was decompressed. */
	parameters->values[SIZE_PARAMETER - 1] =
		document->encoded_bytes > 0 ? size : NULL;
	parameters->values[DATA_PARAMETER - 1] = document->bytes;
	parameters->lengths[DATA_PARAMETER - 1] = document->length;
	if (plan->source_parameter)
		parameters->values[plan->source_parameter - 1] = source_text;
	result = execute(db, plan->sql, parameters);
	pfree(source_text);
	pfree(size);
	return result;
}

static bool
reports_otlp(const PGresult *result)
{
	return PQntuples(result) > 0 && get_boolean(result, 0, RESULT_IS_OTLP);
}

/*
 * Whether the error could come from combining OTLP's profiles into one value: a
 * metric with two units, a sum out of range, or a limit.
 */
static bool
may_be_from_joining(const Report *failure)
{
	return failure->sqlstate && strstr("22000 22003 54000", failure->sqlstate);
}

/* Tries the parts of a document that has failed as a whole. */
static PGresult *
retry_as_parts(Insert *insert, const char *source, const Document *document)
{
	Database *db = insert->table->db;
	Report first = report_copy(db->failure);
	PGresult *parts = run_plan(db, &insert->parts, source, document);

	/* For any other format than OTLP, the first error stands. */
	if (!reports_otlp(parts))
	{
		PQclear(parts);
		parts = NULL;
		database_fail(db, first);
	}
	report_free(first);
	return parts;
}

long
insert_document(Insert *insert, const char *source, const Document *document)
{
	const Table *table = insert->table;
	Database *db = table->db;
	long rows = INSERT_FAILED;
	PGresult *result;

	set_notice_subject(source);
	if (insert->debug_files)
	{
		/* If the document is bad, the insert will say so. */
		result = run_plan(db, &insert->needs, source, document);
		debug_files_send(insert->debug_files, result);
		PQclear(result);
	}
	result = run_plan(db, &insert->whole, source, document);
	if (reports_otlp(result))
	{
		PQclear(result);
		result = run_plan(db, &insert->parts, source, document);
	}
	else if (result == NULL && may_be_from_joining(&db->failure))
		result = retry_as_parts(insert, source, document);
	if (succeeded(result, source))
		rows = get_count(result, 0, RESULT_STORED);
	if (reports_otlp(result) && table->tags == NULL)
		pg_log_warning("%s: the attributes of its resources are not kept, as "
					   "table %s has no column \"tags\"",
					   source, table->name);
	PQclear(result);
	return rows;
}
