/*
 * upload.c
 *		pgprofile upload: debug files and source maps into a store.
 *
 * Each ELF file is a transaction of its own, so that a bad one keeps no other
 * out.  The source maps are stored all or none: without "admin/app.js.map", the
 * frames of that bundle would be named from "app.js.map", and for good.
 */
#include "pgprofile/commands/upload.h"

#include "pgprofile/commands/client.h"
#include "pgprofile/commands/table.h"
#include "pgprofile/common/printable.h"
#include "pgprofile/debug/contents.h"
#include "pgprofile/debug/find.h"

#define STATE_INVALID_PARAMETER "22023"
#define STATE_INSUFFICIENT_PRIVILEGE "42501"

typedef struct Upload
{
	Database *db;
	const char *store;
	const char *release;
	const char *service;
} Upload;

typedef struct Counts
{
	int stored;
	int known;
	int failed;
} Counts;

static const char *
plural(long count)
{
	return count == 1 ? "" : "s";
}

static bool
has_failed_with(const Database *db, const char *sqlstate)
{
	return db->failure.sqlstate && strcmp(db->failure.sqlstate, sqlstate) == 0;
}

static void
command(const Upload *upload, const char *sql)
{
	PQclear(require(execute_with(upload->db, sql, NULL), NULL));
}

/* $1 is the store.  The result is text, or NULL after a failure. */
static PGresult *
call_on_store(const Upload *upload, const char *call)
{
	const char *store = upload->store;
	char *sql = psprintf("CALL %s.%s", upload->db->schema, call);
	PGresult *result = database_run(upload->db, &(Statement){sql, {1, &store}});

	free(sql);
	return result;
}

/* A store of version 1 has no place for debug files. */
static void
upgrade_store(const Upload *upload)
{
	PGresult *is_old =
		require(execute_with(upload->db,
							 "SELECT pg_catalog.to_regclass(pg_catalog.format("
							 "'%I.debug_files', $1::pg_catalog.text)) IS NULL",
							 upload->store),
				NULL);

	if (get_boolean(is_old, 0, 0))
		PQclear(require(
			call_on_store(upload, "profile_store_begin($1::pg_catalog.text)"),
			"the store must be upgraded first"));
	PQclear(is_old);
}

/* The result says whether the file is new. */
static PGresult *
send_file(const Upload *upload, const FoundFile *file, StringInfo bytes)
{
	Parameters parameters = {0};
	char *value =
		debug_file_sql(file, bytes, upload->release ? file->relative_path : "",
					   upload->db->schema, &parameters);
	int store = add_text(&parameters, upload->store);
	int release = add_text(&parameters, upload->release);
	int service = add_text(&parameters, upload->service);
	char *sql =
		psprintf("SELECT %s.profile_store_add_debug_file($%d::pg_catalog.text, "
				 "%s, $%d::pg_catalog.text, $%d::pg_catalog.text)",
				 upload->db->schema, store, value, release, service);
	PGresult *result = execute(upload->db, sql, &parameters);

	parameters_free(&parameters);
	free(value);
	free(sql);
	return result;
}

static bool
store_file(const Upload *upload, const FoundFile *file, Counts *counts)
{
	PGresult *result = NULL;
	StringInfoData bytes;
	char *fault;

	initStringInfo(&bytes);
	fault = debug_file_contents(file, &bytes);
	set_notice_subject(file->path);
	if (fault != NULL)
	{
		char *shown = printable(fault);

		pg_log_error("%s: %s", file->path, shown);
		free(shown);
	}
	else if ((result = send_file(upload, file, &bytes)) == NULL)
	{
		Report failure = upload->db->failure;

		if (has_failed_with(upload->db, STATE_INVALID_PARAMETER) &&
			upload->release == NULL)
			failure =
				(Report){"a source map without a debug id needs --release"};
		log_failure(&failure, file->path);
		if (PQstatus(upload->db->conn) != CONNECTION_OK ||
			has_failed_with(upload->db, STATE_INSUFFICIENT_PRIVILEGE))
			exit(EXIT_FAILURE);
	}
	free(bytes.data);
	free(fault);

	if (result == NULL)
	{
		counts->failed++;
		return false;
	}
	if (get_boolean(result, 0, 0))
		counts->stored++;
	else
		counts->known++;
	PQclear(result);
	return true;
}

static Counts
store_elf_files(const Upload *upload, FoundFiles found)
{
	static const char *const contents[DEBUG_DETAIL_COUNT] = {
		[DEBUG_EXPORTS] = "only the exported functions",
		[DEBUG_SYMBOLS] = "functions without lines",
		[DEBUG_LINES] = "functions and lines"};
	Counts counts = {0};

	for (int i = 0; i < found.count; i++)
	{
		const FoundFile *file = &found.items[i];
		int stored = counts.stored;

		if (file->kind == DEBUG_NATIVE && store_file(upload, file, &counts) &&
			counts.stored > stored)
			pg_log_info("%s: stored %s, for build %s", file->path,
						contents[file->detail], file->ids[0]);
	}
	return counts;
}

/* After a bad one, the others are still tried, so that all faults are shown. */
static Counts
store_source_maps(const Upload *upload, FoundFiles found)
{
	Counts counts = {0};

	command(upload, "BEGIN ISOLATION LEVEL READ COMMITTED");
	for (int i = 0; i < found.count; i++)
	{
		if (found.items[i].kind == DEBUG_SOURCE_MAP &&
			!store_file(upload, &found.items[i], &counts))
			command(upload, "ROLLBACK AND CHAIN");
	}
	command(upload, counts.failed > 0 ? "ROLLBACK" : "COMMIT");
	if (counts.failed > 0 && counts.stored > 0)
	{
		pg_log_error("no source map was stored, since they apply as a set");
		counts.stored = 0;
	}
	return counts;
}

static void
name_rows(const Upload *upload)
{
	PGresult *named;
	long rows;
	long rollups;

	set_notice_subject(upload->store);
	named =
		call_on_store(upload, "profile_store_name_rows($1::pg_catalog.text, "
							  "NULL::pg_catalog.int8, NULL::pg_catalog.int8)");
	if (named == NULL &&
		has_failed_with(upload->db, STATE_INSUFFICIENT_PRIVILEGE))
	{
		pg_log_info("the next maintenance will name the rows that are kept, "
					"since this role does not own the store");
		return;
	}
	require(named, "could not name all rows, which maintenance will try again");
	rows = get_count(named, 0, 0);
	rollups = get_count(named, 0, 1);
	if (rollups == 0)
		pg_log_info("named %ld row%s", rows, plural(rows));
	else
		pg_log_info("named %ld row%s, and %ld rollup%s of expired rows", rows,
					plural(rows), rollups, plural(rollups));
	PQclear(named);
}

int
upload_command(const Options *options)
{
	Upload upload = {.store = options->store,
					 .release = options->release,
					 .service = find_setting(&options->tags, "service")};
	FoundFiles found;
	Counts elf;
	Counts maps;
	int path_count = 0;

	while (options->operands[path_count] != NULL)
		path_count++;
	if (options->store == NULL || path_count == 0)
		usage_error("upload needs --store, and a file or directory");
	found = find_debug_files(options->operands, path_count);
	if (found.count == 0)
		pg_fatal("found no ELF file with names, and no source map");

	upload.db = database_open(options, true);
	require_store(upload.db, upload.store, FOR_WRITING);
	upgrade_store(&upload);
	elf = store_elf_files(&upload, found);
	maps = store_source_maps(&upload, found);
	found.failed += elf.failed + maps.failed;
	pg_log_info("stored %d ELF file%s and %d source map%s in store \"%s\"; "
				"%d known already, %d failed",
				elf.stored, plural(elf.stored), maps.stored,
				plural(maps.stored), upload.store, elf.known + maps.known,
				found.failed);
	name_rows(&upload);
	PQfinish(upload.db->conn);
	return found.failed > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
