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

/* Between perf's fixed options and the command. */
#define MAX_FURTHER_WORDS 4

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

static int
open_file(const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC, 0600);

	if (fd < 0)
		pg_fatal("could not open file \"%s\": %m", path);
	return fd;
}

static pid_t
start_perf(const char *const *argv, int output)
{
	pid_t pid = start_program(argv, STDIN_FILENO, output);

	if (pid < 0)
	{
		pg_log_error("could not run perf: %m");
		pg_log_error_hint("Install linux-perf on Debian, linux-tools-generic "
						  "on Ubuntu, or perf elsewhere.");
		exit(EXIT_FAILURE);
	}
	return pid;
}

/*
 * perf exits with the program's status, so only its output file shows whether
 * perf itself failed.
 */
static bool
is_finished(const char *data)
{
	int fd = open(data, O_RDONLY);
	uint64 size = 0;

	if (fd < 0)
		return false;
	if (pread(fd, &size, sizeof(size), DATA_SIZE_OFFSET) != sizeof(size))
		size = 0;
	close(fd);
	return size > 0;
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
explain_failure(const Target *target)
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
run_program(const Options *options, const Target *target, const char *data,
			Recording *recording)
{
	/* With build ids, perf would keep a copy of each binary in ~/.debug. */
	const char *const words[] = {"perf",
								 "record",
								 "--no-buildid",
								 "-o",
								 data,
								 "-e",
								 options->event,
								 "-F",
								 options->frequency,
								 "--call-graph",
								 options->call_graph};
	const char **argv;
	int argc = lengthof(words);
	int count = 0;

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
	if (target->pids)
	{
		argv[argc++] = "--pid";
		argv[argc++] = target->pids;
	}
	argv[argc++] = "--";
	memcpy(argv + argc, target->command, count * sizeof(char *));

	recording->status =
		await_program(start_perf(argv, STDOUT_FILENO), &recording->stopped);
	pfree(argv);
	if (recording->status == 0 || is_finished(data))
		return;
	if (recording->stopped)
		pg_fatal("stopped before perf had begun to record");
	explain_failure(target);
}

static void
require_success(pid_t pid, const char *program)
{
	int status = await_program(pid, NULL);

	if (status != 0)
		pg_fatal("%s failed: %s", program, wait_result_to_str(status));
}

static void
write_script(const Options *options, const char *data, const char *script)
{
	const char *argv[8] = {"perf", "script", "-i", data};
	int argc = 4;
	int output = open_file(script, O_WRONLY | O_CREAT);

	if (options->no_inline)
		argv[argc++] = "--no-inline";
	if (options->lines)
	{
		argv[argc++] = "--fields=+srcline";
		argv[argc++] = "--full-source-path";
	}
	require_success(start_perf(argv, output), "perf script");
	close(output);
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
	int output = open_file(to, O_WRONLY | O_CREAT);
	pid_t pid = start_program(argv, input, output);

	if (pid < 0)
	{
		pg_log_warning("could not run c++filt: %m");
		pg_log_warning_hint("Names from C++ and Rust may stay mangled.  "
							"Install binutils.");
	}
	else
		require_success(pid, "c++filt");
	close(input);
	close(output);
	return pid >= 0;
}

Recording
perf_record(const Options *options, const Target *target)
{
	const char *directory = create_directory();
	const char *data = temporary_path(directory, "perf.data");
	const char *mangled = temporary_path(directory, "mangled.perf");
	const char *demangled = temporary_path(directory, "recording.perf");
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
	write_script(options, data, mangled);
	recording.script = demangle(mangled, demangled) ? demangled : mangled;
	return recording;
}
