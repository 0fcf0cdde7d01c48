/*
 * record.c
 *		pgprofile record: from a program to a stored profile and a picture.
 *
 * A run may be long or hard to repeat.  So whatever can be checked is checked
 * before it, and a recording that cannot be stored after it is kept as a file.
 */
#include "pgprofile/commands/record.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "pgprofile/commands/input.h"
#include "pgprofile/commands/insert.h"
#include "pgprofile/commands/output.h"
#include "pgprofile/commands/perf.h"
#include "pgprofile/commands/target.h"
#include "pgprofile/common/process.h"

/* A shell reports a program that was killed by a signal as 128 + the signal. */
#define EXIT_SIGNALLED 128

typedef struct Picture
{
	Output *output; /* NULL without -o */
	const char *statement;
	Parameters parameters; /* the first is the recording */
} Picture;

static void
plan_picture(Picture *picture, const Database *db,
			 const DebugFiles *debug_files)
{
	char *parsed = psprintf(
		"%s.profile_parse($%d::pg_catalog.bytea, 'perf'::pg_catalog.text)",
		db->schema, add_bytes(&picture->parameters, NULL, 0));
	char *profile = debug_files_apply(debug_files, parsed);

	picture->statement =
		psprintf("SELECT %s", output_call(picture->output, db, profile, false,
										  &picture->parameters));
}

static void
draw_picture(Picture *picture, Database *db, const Document *script)
{
	PGresult *result;

	picture->parameters.values[0] = script->bytes;
	picture->parameters.lengths[0] = script->length;
	result = require(execute(db, picture->statement, &picture->parameters),
					 "could not write the stored profile to a file");
	output_write(picture->output, result);
	PQclear(result);
}

static bool
store_recording(const RecordTarget *target, const char *path,
				const Table *table, Insert *insert, Picture *picture)
{
	Input *input = input_open(open(path, O_RDONLY), path);
	Document script;
	bool is_read = input_next(input, &script);

	if (is_read && !script_has_samples((Str){script.bytes, script.length}))
	{
		pg_log_error("perf took no samples of %s", target->name);
		pg_log_error_hint("A program is sampled only while it uses the CPU.  "
						  "Give it more work, or raise --frequency.");
		input_close(input);
		return false;
	}

	database_revive(table->db);
	if (!is_read ||
		insert_document(insert, target->source, &script) == INSERT_FAILED)
	{
		keep_at_exit(path);
		pg_log_error_detail("The recording is kept in \"%s\", for pgprofile "
							"load.",
							path);
		exit(EXIT_FAILURE);
	}
	pg_log_info("stored the profile in %s", table->name);
	if (picture->output)
		draw_picture(picture, table->db, &script);
	return input_close(input);
}

/* Ctrl-C is the usual way to end the recording of a server, and no failure. */
static int
program_status(const Recording *recording, const RecordTarget *target)
{
	int status = recording->status;

	if (status == 0 || recording->stopped)
		return EXIT_SUCCESS;

	/*
	 * perf sends the command SIGTERM when the processes that it attached to
	 * have ended, which is not a failure.
	 */
	if (target->pids && WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM)
	{
		pg_log_warning("%s ended before the recording was over", target->name);
		return EXIT_SUCCESS;
	}
	pg_log_error("\"%s\" failed: %s", target->command[0],
				 wait_result_to_str(status));
	return WIFEXITED(status) ? WEXITSTATUS(status)
							 : EXIT_SIGNALLED + WTERMSIG(status);
}

int
record_command(const Options *options)
{
	const RecordTarget target = choose_target(options);
	Picture picture = {0};
	Recording recording;
	DebugFiles *debug_files;
	Database *db;
	Table *table;
	Insert *insert;
	bool stored;
	int status;

	if (options->output)
		picture.output = output_open(options);
	else if (options->format || options->arguments.count > 0)
		usage_error("--%s needs -o FILE",
					options->format ? "format"
									: options->arguments.items[0].name);
	db = database_open(options, true);
	debug_files = debug_files_open(db, options);
	if (picture.output)
		plan_picture(&picture, db, debug_files);
	table = table_open(db, options, FOR_WRITING);
	insert = insert_plan(table, options, "perf", debug_files);

	recording = perf_record(options, &target);
	status = program_status(&recording, &target);
	stored =
		store_recording(&target, recording.script, table, insert, &picture);
	PQfinish(db->conn);
	if (status == EXIT_SUCCESS &&
		(!stored || debug_files_failed(debug_files) > 0))
		return EXIT_FAILURE;
	return status;
}
