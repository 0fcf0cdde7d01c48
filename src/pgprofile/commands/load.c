/*
 * load.c
 *		pgprofile load: files, directories and standard input into a table.
 *
 * Each document is a transaction of its own, so that a bad one keeps no other
 * out, and what was reported as loaded stays loaded.
 */
#include "pgprofile/commands/load.h"

#include <fcntl.h>
#include <unistd.h>

#include "pgprofile/commands/input.h"
#include "pgprofile/commands/insert.h"
#include "pgprofile/commands/perf.h"
#include "pgprofile/common/walk.h"

#define CLEAR_LINE "\r\033[K"

typedef struct Load
{
	const Options *options;
	const Table *table;
	Insert *insert;
	Walk walk;
	long files_begun;
	long stored;
	long failed;
} Load;

static bool progress_is_shown;

static void
clear_progress(void)
{
	if (progress_is_shown)
		fprintf(stderr, CLEAR_LINE);
	progress_is_shown = false;
}

static void
show_progress(const Load *load)
{
	if (__pg_log_level > PG_LOG_INFO || !isatty(STDERR_FILENO))
		return;
	fprintf(stderr, CLEAR_LINE "file %ld of %ld, %ld loaded", load->files_begun,
			load->walk.file_count, load->stored);
	progress_is_shown = true;
}

static bool
is_connected(const Load *load)
{
	return PQstatus(load->table->db->conn) == CONNECTION_OK;
}

static void
load_document(Load *load, const char *name, const Document *document)
{
	char *source = document->line > 0
					   ? psprintf("%s:" INT64_FORMAT, name, document->line)
					   : pg_strdup(name);
	long rows = insert_document(load->insert, source, document);

	if (rows == INSERT_FAILED)
		load->failed++;
	else if (rows == 0)
		pg_log_warning("%s: the envelope has no profile", source);
	else
		load->stored += rows;
	pfree(source);
}

/* Returns NULL after an error. */
static Input *
open_input(const char *path, const char *name)
{
	int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO)
									: open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		return input_open(fd, name);
	pg_log_error("%s: could not open: %m", name);
	return NULL;
}

/*
 * Replaces a perf.data file by its text, or by NULL after an error.  perf gets
 * a copy, since it can neither decompress one nor read it twice from a pipe.
 */
static Input *
convert_perf_data(const Load *load, Input *input, const char *name)
{
	const char *script = NULL;

	clear_progress();
	if (input_save(input, perf_data_temporary()))
		script = perf_script(load->options, perf_data_temporary(), name);
	input_close(input);
	return script ? open_input(script, name) : NULL;
}

static void
load_file(Load *load, const char *path)
{
	const char *name = strcmp(path, "-") == 0 ? "stdin" : path;
	Input *input = open_input(path, name);
	Document document;

	load->files_begun++;
	if (input && starts_as_perf_data(input_start(input)))
		input = convert_perf_data(load, input, name);
	if (input == NULL)
	{
		load->failed++;
		return;
	}
	while (input_next(input, &document))
	{
		show_progress(load);
		load_document(load, name, &document);
		if (!is_connected(load))
			pg_fatal("lost the connection, after loading %ld into %s",
					 load->stored, load->table->name);
	}
	if (!input_close(input))
		load->failed++;
}

int
load_command(const Options *options)
{
	Load load = {.options = options};
	DebugFiles *debug_files;
	Database *db;

	if (options->operands[0] == NULL)
		usage_error("load needs a file");
	db = database_open(options, true);
	load.table = table_open(db, options, FOR_WRITING);
	debug_files = debug_files_open(db, options);
	load.insert =
		insert_plan(load.table, options, options->format, debug_files);
	pg_logging_set_pre_callback(clear_progress);
	for (char **path = options->operands; *path; path++)
	{
		if (strcmp(*path, "-") == 0)
			walk_add_file(&load.walk, *path);
		else
			walk_tree(&load.walk, *path);
	}
	load.failed += load.walk.failed;
	for (SimpleStringListCell *file = load.walk.files.head; file;
		 file = file->next)
		load_file(&load, file->val);

	pg_log_info("loaded %ld profile%s into %s%s", load.stored,
				load.stored == 1 ? "" : "s", load.table->name,
				load.failed > 0 ? psprintf("; %ld failed", load.failed) : "");
	PQfinish(db->conn);
	return load.failed + debug_files_failed(debug_files) > 0 ? EXIT_FAILURE
															 : EXIT_SUCCESS;
}
