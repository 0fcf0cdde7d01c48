/*
 * perf.c
 *		perf record, perf script and c++filt, one after another.
 *
 * Their own messages are left to reach the user: only perf knows that it has
 * lost samples, or why an event is unavailable.
 */
#include "pgprofile/commands/perf.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/string.h"

#include "pgprofile/common/process.h"

#define PARANOID_FILE "/proc/sys/kernel/perf_event_paranoid"

/* At this level one may record one's own programs, but not the kernel. */
#define USER_SPACE_ONLY 2

/* Where the header of perf.data has the size of the data, once it is known. */
#define DATA_SIZE_OFFSET 48

/* The size of that header, and its bit for a table of build ids. */
#define HEADER_SIZE_OFFSET 8
#define FEATURES_OFFSET 72
#define FEATURE_BUILD_ID (1 << 2)

/* The most arguments between perf's fixed options and the command. */
#define MAX_FURTHER_WORDS 5

/* One set serves every recording that the process converts. */
typedef struct Temporaries
{
	const char *data;
	const char *listing;
	const char *mangled;
	const char *demangled;
} Temporaries;

static char *
create_directory(void)
{
	const char *parent = getenv("TMPDIR");
	char *path = psprintf("%s/pgprofile-XXXXXX",
						  parent && parent[0] ? parent : P_tmpdir);

	if (mkdtemp(path) == NULL)
		pg_fatal("could not create directory \"%s\": %m", path);
	remove_at_exit(path);
	return path;
}

static char *
temporary_path(const char *directory, const char *name)
{
	char *path = psprintf("%s/%s", directory, name);

	remove_at_exit(path);
	return path;
}

static const Temporaries *
temporaries(void)
{
	static Temporaries files;

	if (files.data == NULL)
	{
		const char *directory = create_directory();

		files.data = temporary_path(directory, "perf.data");
		files.listing = temporary_path(directory, "listing.txt");
		files.mangled = temporary_path(directory, "mangled.perf");
		files.demangled = temporary_path(directory, "recording.perf");
	}
	return &files;
}

static int
open_file(const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC, 0600);

	if (fd < 0)
		pg_fatal("could not open file \"%s\": %m", path);
	return fd;
}

/* Returns -1 after a message, if perf cannot be run. */
static pid_t
start_perf(const char *const *argv, int output)
{
	pid_t pid = start_program(argv, STDIN_FILENO, output);

	if (pid < 0)
	{
		pg_log_error("could not run perf: %m");
		pg_log_error_hint("Install linux-perf on Debian, linux-tools-generic "
						  "on Ubuntu, or perf elsewhere.");
	}
	return pid;
}

/* A field of the header of a perf.data file, or 0 if it cannot be read. */
static uint64
header_field(const char *data, off_t offset)
{
	int fd = open(data, O_RDONLY);
	uint64 value = 0;

	if (fd < 0)
		return 0;
	if (pread(fd, &value, sizeof(value), offset) != sizeof(value))
		value = 0;
	close(fd);
	return value;
}

/*
 * perf exits with the program's status, so only its output file shows whether
 * perf itself failed.
 */
static bool
is_finished(const char *data)
{
	return header_field(data, DATA_SIZE_OFFSET) > 0;
}

/*
 * Without this table, "perf buildid-list" would give the ids of the binaries
 * that are at those paths today, which may be other builds.
 */
static bool
has_build_id_table(const char *data)
{
	return header_field(data, HEADER_SIZE_OFFSET) > FEATURES_OFFSET &&
		   (header_field(data, FEATURES_OFFSET) & FEATURE_BUILD_ID) != 0;
}

/* That needs version 5.12 of both perf and the kernel. */
static bool
can_record_build_ids(void)
{
	/* NOLINTNEXTLINE(cert-env33-c): the command is a constant */
	return system("perf record --dry-run --buildid-mmap -- true >" DEVNULL
				  " 2>&1") == 0;
}

/* The restriction that applies to this user. */
static int
paranoid_level(void)
{
	FILE *setting = geteuid() == 0 ? NULL : fopen(PARANOID_FILE, "r");
	char text[16];
	int level = 0;

	if (setting == NULL)
		return 0;
	if (fgets(text, sizeof(text), setting))
		level = strtoint(text, NULL, 10);
	(void) fclose(setting);
	return level;
}

static void
explain_failure(const RecordTarget *target)
{
	int level = paranoid_level();

	pg_log_error("perf could not record %s", target->name);
	if (level > USER_SPACE_ONLY)
	{
		pg_log_error_detail("kernel.perf_event_paranoid is %d, which keeps "
							"ordinary users from recording.",
							level);
		pg_log_error_hint("Run: sudo sysctl kernel.perf_event_paranoid=%d",
						  USER_SPACE_ONLY);
	}
	else
		pg_log_error_hint(
			"See perf's message above.  If it is about access, "
			"kernel.perf_event_paranoid must be %d or less, and "
			"a container needs the capability PERFMON.%s",
			USER_SPACE_ONLY,
			target->pids ? "  Attaching to another user's process takes root."
						 : "");
	exit(EXIT_FAILURE);
}

static void
run_program(const Options *options, const RecordTarget *target,
			const char *data, Recording *recording)
{
	/*
	 * With a table of build ids, perf would keep a copy of each binary in
	 * ~/.debug.  With a clock, it notes the time of day.
	 */
	const char *const words[] = {"perf",		 "record",
								 "--no-buildid", "--clockid=monotonic",
								 "-o",			 data,
								 "-e",			 options->event,
								 "-F",			 options->frequency,
								 "--call-graph", options->call_graph};
	const char **argv;
	int argc = lengthof(words);
	int count = 0;
	bool has_build_ids = can_record_build_ids();
	pid_t pid;

	while (target->command[count])
		count++;
	argv = pg_malloc0((argc + MAX_FURTHER_WORDS + count + 1) * sizeof(char *));
	memcpy(argv, words, sizeof(words));

	/*
	 * Without the privilege, perf omits the kernel's samples by itself.  But it
	 * still asks for the kernel's frames, which recent kernels refuse.
	 */
	if (paranoid_level() >= USER_SPACE_ONLY)
		argv[argc++] = "--user-callchains";
	if (has_build_ids)
		argv[argc++] = "--buildid-mmap";
	if (target->pids)
	{
		argv[argc++] = "--pid";
		argv[argc++] = target->pids;
	}
	argv[argc++] = "--";
	memcpy(argv + argc, target->command, count * sizeof(char *));

	pid = start_perf(argv, STDOUT_FILENO);
	if (pid < 0)
		exit(EXIT_FAILURE);
	recording->status = await_program(pid, &recording->stopped);
	pfree(argv);
	if (recording->status == 0 || is_finished(data))
	{
		if (!has_build_ids)
			pg_log_warning("this perf or kernel cannot record build ids, so "
						   "stripped code will stay [unknown]");
		return;
	}
	if (recording->stopped)
		pg_fatal("stopped before perf had begun to record");
	explain_failure(target);
}

/* Runs a subcommand of perf on a recording, which messages call by the name. */
static bool
run_perf(const char *const *argv, int output, const char *name)
{
	pid_t pid = start_perf(argv, output);
	int status = pid < 0 ? 0 : await_program(pid, NULL);

	if (pid < 0)
		pg_log_error_detail("It is needed to read %s.", name);
	else if (status != 0)
		pg_log_error("%s: perf %s failed: %s", name, argv[1],
					 wait_result_to_str(status));
	return pid >= 0 && status == 0;
}

/* The rest of the header has the command line, which may hold anything. */
static void
copy_header_line(const char *line, int output)
{
	if (str_starts_with(str_of(line), STR("# event : ")) ||
		str_starts_with(str_of(line), STR("# reference time: ")))
		dprintf(output, "%s", line);
}

static void
copy_build_id(const char *line, int output)
{
	dprintf(output, "# build id : %s", line);
}

/* Runs perf, and passes each line that it prints to a function. */
static bool
copy_listing(const char *const *argv, void (*copy)(const char *, int),
			 int output, const char *name)
{
	const char *path = temporaries()->listing;
	FILE *listing = fdopen(open_file(path, O_RDWR | O_CREAT | O_TRUNC), "r");
	StringInfoData line;
	bool succeeded;

	if (listing == NULL)
		pg_fatal("could not open file \"%s\": %m", path);
	succeeded = run_perf(argv, fileno(listing), name);
	initStringInfo(&line);
	if (fseek(listing, 0, SEEK_SET) != 0)
		pg_fatal("could not read file \"%s\": %m", path);
	while (pg_get_line_buf(listing, &line))
		copy(line.data, output);
	pfree(line.data);
	(void) fclose(listing);
	return succeeded;
}

/* Writes the samples, after what formats/perf/binaries.h and header.h read. */
static bool
write_script(const Options *options, const char *data, const char *name)
{
	const char *const header[] = {"perf", "script",		   "-i",
								  data,	  "--header-only", NULL};
	const char *const build_ids[] = {"perf", "buildid-list", "-i", data, NULL};
	const char *argv[9] = {"perf", "script", "-i", data, "--show-mmap-events"};
	int argc = 5;
	int output =
		open_file(temporaries()->mangled, O_WRONLY | O_CREAT | O_TRUNC);
	bool succeeded;

	if (options->no_inline)
		argv[argc++] = "--no-inline";
	if (options->lines)
	{
		argv[argc++] = "--fields=+srcline";
		argv[argc++] = "--full-source-path";
	}
	succeeded = copy_listing(header, copy_header_line, output, name) &&
				(!has_build_id_table(data) ||
				 copy_listing(build_ids, copy_build_id, output, name)) &&
				run_perf(argv, output, name);
	close(output);
	return succeeded;
}

/*
 * Which names perf demangles depends on how it was built.  The rest get the
 * same form here: no parameter types, and none of the hashes in Rust's names,
 * which would differ between the two sides of a diff.
 */
static bool
demangle(const char *from, const char *to)
{
	const char *const argv[] = {"c++filt", "--no-params", "--no-verbose", NULL};
	int input = open_file(from, O_RDONLY);
	int output = open_file(to, O_WRONLY | O_CREAT | O_TRUNC);
	pid_t pid = start_program(argv, input, output);
	int status = pid < 0 ? 0 : await_program(pid, NULL);

	if (pid < 0)
	{
		pg_log_warning("could not run c++filt: %m");
		pg_log_warning_hint("Names from C++ and Rust may stay mangled.  "
							"Install binutils.");
	}
	else if (status != 0)
		pg_fatal("c++filt failed: %s", wait_result_to_str(status));
	close(input);
	close(output);
	return pid >= 0;
}

bool
starts_as_perf_data(Str start)
{
	return str_starts_with(start, STR("PERFILE2")) ||
		   str_starts_with(start, STR("2ELIFREP"));
}

const char *
perf_data_temporary(void)
{
	return temporaries()->data;
}

const char *
perf_script(const Options *options, const char *data, const char *name)
{
	const Temporaries *files = temporaries();

	if (!write_script(options, data, name))
		return NULL;
	return demangle(files->mangled, files->demangled) ? files->demangled
													  : files->mangled;
}

bool
script_has_samples(Str script)
{
	const char *end = script.data + script.len;

	for (const char *line = script.data; line < end;)
	{
		const char *newline = memchr(line, '\n', end - line);
		size_t length = (newline ? newline : end) - line;

		if (length > 0 && !str_starts_with((Str){line, length}, STR("# ")) &&
			!memmem(line, length, "PERF_RECORD_", strlen("PERF_RECORD_")))
			return true;
		line = newline ? newline + 1 : end;
	}
	return false;
}

Recording
perf_record(const Options *options, const RecordTarget *target)
{
	const char *data = temporaries()->data;
	Recording recording;

	if (options->lines &&
		(options->no_inline ||
		 strncmp(options->call_graph, "dwarf", strlen("dwarf")) != 0))
	{
		pg_log_warning("a function will have the files and lines of the code "
					   "that is inlined into it");
		pg_log_warning_hint("perf tells them apart only with "
							"--call-graph=dwarf, and without --no-inline.");
	}
	if (target->pids && target->command[0] == NULL)
		pg_log_info("recording %s; press Ctrl-C to stop", target->name);
	run_program(options, target, data, &recording);
	if (recording.stopped)
		pg_log_info("stopped; storing the profile, unless interrupted again");
	recording.script = perf_script(options, data, target->name);
	if (recording.script == NULL)
		exit(EXIT_FAILURE);
	return recording;
}
