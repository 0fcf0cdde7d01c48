/*
 * debug_files.c
 *		The option --debug-files, which names frames as profiles are loaded.
 */
#include "pgprofile/commands/debug_files.h"

#include "fe_utils/simple_list.h"

#include "pgprofile/common/printable.h"
#include "pgprofile/debug/contents.h"
#include "pgprofile/debug/find.h"

#define TABLE "pg_temp.pgprofile_debug_files"

/* The columns of the query for needs. */
enum
{
	NEED_ID,	 /* NULL for a script that has only its path */
	NEED_PATH,	 /* may be NULL */
	NEED_IS_SURE /* false for any file that a frame has, which a map may be for
				  */
};

struct DebugFiles
{
	Database *db;
	FoundFiles found;
	bool has_maps;
	bool has_ids_of_maps;
	bool *is_tried;			 /* by file, on this connection */
	int backend;			 /* the process that has the table */
	SimpleStringList lacked; /* what has been warned of */
};

/* The row of NULL gives the aggregate a profile while there are no files. */
static bool
create_table(DebugFiles *files)
{
	char *sql = psprintf("CREATE TABLE " TABLE " AS "
						 "SELECT NULL::%s.profile_debug_file AS file",
						 files->db->schema);
	PGresult *result = execute_with(files->db, sql, NULL);
	bool is_created = succeeded(
		result, "could not create a temporary table for --debug-files");

	files->backend = PQbackendPID(files->db->conn);
	memset(files->is_tried, 0, files->found.count * sizeof(bool));
	PQclear(result);
	free(sql);
	return is_created;
}

DebugFiles *
debug_files_open(Database *db, const Options *options)
{
	DebugFiles *files;

	if (options->debug_file_count == 0)
		return NULL;
	files = pg_malloc0(sizeof(DebugFiles));
	files->db = db;
	files->found =
		find_debug_files(options->debug_files, options->debug_file_count);
	if (files->found.count == 0)
		pg_fatal(
			"--debug-files leads to no ELF file with names, and no source map");
	for (int i = 0; i < files->found.count; i++)
		files->has_maps |= files->found.items[i].kind == DEBUG_SOURCE_MAP;
	files->is_tried = pg_malloc(files->found.count * sizeof(bool));
	if (!create_table(files))
		exit(EXIT_FAILURE);
	return files;
}

char *
debug_files_apply(const DebugFiles *files, const char *profile)
{
	if (files == NULL)
		return pg_strdup(profile);

	/* OFFSET keeps the profile from being computed once for each file. */
	return psprintf("(SELECT %s.profile_store_symbolize(unnamed, file) "
					" FROM (SELECT %s OFFSET 0) AS one (unnamed), " TABLE ")",
					files->db->schema, profile);
}

char *
debug_files_needs(const DebugFiles *files, const char *from)
{
	const char *schema = files->db->schema;

	return psprintf(
		"SELECT DISTINCT need.* FROM %s, LATERAL ("
		"    SELECT id, path, true FROM %s.profile_unnamed(p, "
		"NULL::pg_catalog.text) "
		"    UNION ALL SELECT NULL, file, false FROM %s.profile_frames(p) "
		"    WHERE %s AND file IS NOT NULL) AS need",
		from, schema, schema, files->has_maps ? "true" : "false");
}

static void
send_file(DebugFiles *files, const FoundFile *file)
{
	Parameters parameters = {0};
	StringInfoData bytes;
	char *fault;
	char *value;
	char *sql;

	initStringInfo(&bytes);
	fault = debug_file_contents(file, &bytes);
	value = debug_file_sql(file, &bytes, file->relative_path, files->db->schema,
						   &parameters);
	sql = psprintf("INSERT INTO " TABLE " VALUES (%s)", value);
	if (fault != NULL)
	{
		pg_log_error("%s: %s", file->path, printable(fault));
		files->found.failed++;
	}
	else
	{
		PGresult *result = execute(files->db, sql, &parameters);

		files->found.failed += !succeeded(result, file->path);
		PQclear(result);
	}
	parameters_free(&parameters);
	free(bytes.data);
	free(fault);
	free(value);
	free(sql);
}

/* The last part of a path or URL, without any query or fragment. */
static Str
script_name(const char *path)
{
	const char *end = path + strcspn(path, "?#");
	const char *start = end;

	while (start > path && start[-1] != '/' && start[-1] != '\\')
		start--;
	return (Str){start, end - start};
}

/* The server decides which map applies.  This must only not miss one. */
static bool
may_be_map_of(const FoundFile *file, const char *path)
{
	Str name;

	if (file->kind != DEBUG_SOURCE_MAP)
		return false;
	name = script_name(file->relative_path);
	if (str_ends_with(name, STR(".map")))
		name.len -= strlen(".map");
	return str_equal(name, script_name(path));
}

/* Adds the UUID at the start of the text, in the form that the server gives. */
static void
add_uuid(FoundFile *map, const char *text)
{
	char uuid[sizeof("01234567-89ab-cdef-0123-456789abcdef")] = {0};

	for (size_t i = 0; i < sizeof(uuid) - 1; i++)
	{
		if (i == 8 || i == 13 || i == 18 || i == 23)
		{
			uuid[i] = '-';
			text += *text == '-';
		}
		else if (isxdigit((unsigned char) *text))
			uuid[i] = (char) pg_ascii_tolower(*text++);
		else
			return;
	}
	found_file_add_id(map, uuid);
}

/*
 * Notes what looks like the map's debug id.  The client parses no JSON, so this
 * only says which map to send.
 */
static void
guess_debug_id(FoundFile *map)
{
	static const char *const keys[] = {"\"debugId\"", "\"debug_id\""};
	StringInfoData text;

	initStringInfo(&text);
	free(debug_file_contents(map, &text));
	for (size_t i = 0; i < lengthof(keys); i++)
	{
		for (char *at = text.data; (at = strstr(at, keys[i])) != NULL;)
		{
			at += strlen(keys[i]);
			add_uuid(map, at + strspn(at, " \t\r\n:\""));
		}
	}
	free(text.data);
}

/* That reads all maps, so it waits until a profile has a debug id. */
static void
guess_debug_ids(DebugFiles *files)
{
	for (int i = 0; i < files->found.count; i++)
	{
		if (files->found.items[i].kind == DEBUG_SOURCE_MAP)
			guess_debug_id(&files->found.items[i]);
	}
	files->has_ids_of_maps = true;
}

/* Sends the files that may meet a need, and returns whether there are any. */
static bool
meet_need(DebugFiles *files, const char *id, const char *path)
{
	bool is_met = false;

	for (int i = 0; i < files->found.count; i++)
	{
		const FoundFile *file = &files->found.items[i];

		if (!found_file_has_id(file, id) && !may_be_map_of(file, path))
			continue;
		if (!files->is_tried[i])
			send_file(files, file);
		files->is_tried[i] = is_met = true;
	}
	return is_met;
}

static void
warn_of_lack(DebugFiles *files, const char *id, const char *path)
{
	char *what = id[0] == '\0'	   ? pg_strdup(path)
				 : path[0] == '\0' ? psprintf("the id %s", id)
								   : psprintf("%s, whose id is %s", path, id);

	if (!simple_string_list_member(&files->lacked, what))
	{
		char *shown = printable(what);

		simple_string_list_append(&files->lacked, what);
		pg_log_warning("--debug-files has nothing for %s", shown);
		free(shown);
	}
	free(what);
}

void
debug_files_send(DebugFiles *files, const PGresult *needs)
{
	/* A new connection has no table yet.  Without one, the insert fails too. */
	if (PQstatus(files->db->conn) != CONNECTION_OK ||
		(files->backend != PQbackendPID(files->db->conn) &&
		 !create_table(files)))
		return;

	/* libpq gives the empty string for a null, and no rows for no result. */
	for (int row = 0; row < PQntuples(needs); row++)
	{
		const char *id = PQgetvalue(needs, row, NEED_ID);
		const char *path = PQgetvalue(needs, row, NEED_PATH);

		if (!files->has_ids_of_maps && strchr(id, '-') != NULL)
			guess_debug_ids(files);
		if (!meet_need(files, id, path) &&
			get_boolean(needs, row, NEED_IS_SURE))
			warn_of_lack(files, id, path);
	}
}

int
debug_files_failed(const DebugFiles *files)
{
	return files ? files->found.failed : 0;
}
