/*
 * target.c
 *		What pgprofile record records, and for how long.
 */
#include "pgprofile/commands/target.h"

#include <math.h>
#include <signal.h>

#include "common/string.h"

#include "pgprofile/common/process.h"

/* If one process is missing, perf would silently record only the others. */
static void
require_processes(const char *pids)
{
	const char *next = pids;
	char *end;

	do
	{
		pid_t pid;

		errno = 0;
		pid = strtoint(next, &end, 10);
		if (!isdigit((unsigned char) *next) || errno != 0 || pid == 0 ||
			(*end != ',' && *end != '\0'))
			usage_error(
				"--pid takes process ids, separated by commas, not \"%s\"",
				pids);
		if (kill(pid, 0) != 0 && errno == ESRCH)
			pg_fatal("there is no process %d", pid);
		next = end + 1;
	} while (*end);
}

static double
read_seconds(const char *duration)
{
	char *unit;
	double seconds = strtod(duration, &unit);

	if (strcmp(unit, "h") == 0)
		seconds *= 3600;
	else if (strcmp(unit, "m") == 0)
		seconds *= 60;
	else if (strcmp(unit, "s") != 0 && *unit != '\0')
		seconds = NAN;
	if (!isfinite(seconds) || seconds <= 0)
		usage_error(
			"--duration takes a time such as 30, 0.5s, 2m or 1h, not \"%s\"",
			duration);
	return seconds;
}

/* perf starts its command once it is attached, so none of the time is lost. */
static const char *const *
sleep_command(const char *duration)
{
	static const char *words[] = {"sleep", NULL, NULL};

	words[1] = psprintf("%f", read_seconds(duration));
	return words;
}

RecordTarget
choose_target(const Options *options)
{
	const char *program = options->operands[0];
	RecordTarget target = {.pids = options->pids,
						   .command = (const char *const *) options->operands};

	if (options->duration && (program || !options->pids))
		usage_error("--duration needs --pid, and no command");
	if (options->duration)
		target.command = sleep_command(options->duration);

	if (options->pids)
	{
		require_processes(options->pids);
		target.name = target.source = psprintf("process %s", options->pids);
	}
	else if (program)
	{
		target.name = psprintf("\"%s\"", program);

		/* The arguments may hold secrets. */
		target.source = program;
	}
	else
		usage_error("record needs a command to run, or --pid");

	/* perf would only exit with 255, as the program itself might. */
	if (target.command[0] && !find_program(target.command[0]))
		pg_fatal("could not run \"%s\": %m", target.command[0]);
	return target;
}
