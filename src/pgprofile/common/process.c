/*
 * process.c
 *		Child processes, signals, and the removal of temporary files.
 *
 * The signal handler cleans up by itself, using only async-signal-safe calls,
 * so loops and blocking reads need not check a flag.
 */
#include "pgprofile/common/process.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_TEMPORARIES 8

/* Where execvp() looks if PATH is not set. */
#define DEFAULT_PATH "/bin:/usr/bin"

extern char **environ; /* NOLINT(readability-redundant-declaration) */

static const char *volatile temporaries[MAX_TEMPORARIES];
static volatile sig_atomic_t temporary_count;
static PGcancel *volatile query_cancel;

static volatile sig_atomic_t awaited_pid;
static volatile sig_atomic_t outlive_signal;
static volatile sig_atomic_t was_signalled;

void
reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
	{
		int wrong_way = fd == STDIN_FILENO ? O_WRONLY : O_RDONLY;

		/* open() returns the lowest free number, which is this one. */
		if (fcntl(fd, F_GETFD) < 0 && open(DEVNULL, wrong_way) < 0)
			pg_fatal("could not open file \"%s\": %m", DEVNULL);
	}
}

static void
remove_temporaries(void)
{
	for (int i = temporary_count - 1; i >= 0; i--)
	{
		if (temporaries[i] && unlink(temporaries[i]) != 0)
			rmdir(temporaries[i]);
	}
}

static void
on_signal(int number)
{
	int saved_errno = errno;
	PGcancel *cancel = query_cancel;
	char ignored[256];

	/* A terminal signals the program too, but kill(1) does not. */
	if (awaited_pid > 0)
		kill(awaited_pid, SIGTERM);
	if (outlive_signal)
	{
		was_signalled = true;
		errno = saved_errno;
		return;
	}
	remove_temporaries();
	query_cancel = NULL;
	if (cancel)
		PQcancel(cancel, ignored, sizeof(ignored));

	/* A shell stops its loop only if we are terminated by the signal. */
	(void) signal(number, SIG_DFL);
	(void) raise(number);
}

void
handle_signals(void)
{
	/* SA_NODEFER lets a second Ctrl-C end a cancel that hangs. */
	struct sigaction action = {.sa_handler = on_signal,
							   .sa_flags = SA_RESTART | SA_NODEFER};

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* as under nohup */
		sigaction(SIGHUP, &action, NULL);
	if (atexit(remove_temporaries) != 0)
		pg_fatal("out of memory");
}

void
cancel_on_signal(PGconn *conn)
{
	PGcancel *previous = query_cancel;

	query_cancel = PQgetCancel(conn);
	PQfreeCancel(previous);
}

void
remove_at_exit(const char *path)
{
	Assert(temporary_count < MAX_TEMPORARIES);
	temporaries[temporary_count] = path;
	temporary_count++;
}

void
keep_at_exit(const char *path)
{
	for (int i = 0; i < temporary_count; i++)
	{
		if (temporaries[i] == path)
			temporaries[i] = NULL;
	}
}

static bool
is_executable(const char *path)
{
	struct stat file;

	if (stat(path, &file) != 0)
		return false;
	errno = EACCES;
	return S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

bool
find_program(const char *name)
{
	const char *directory = getenv("PATH");
	int error = ENOENT;

	if (name[0] == '\0' || strchr(name, '/'))
		return is_executable(name);
	if (directory == NULL)
		directory = DEFAULT_PATH;
	do
	{
		/* An empty entry stands for the current directory. */
		int length = (int) strcspn(directory, ":");
		char *path =
			psprintf("%.*s%s%s", length, directory, length ? "/" : "", name);
		bool is_found = is_executable(path);

		if (errno == EACCES)
			error = EACCES;
		pfree(path);
		if (is_found)
			return true;
		directory += length;
	} while (*directory++ == ':');
	errno = error;
	return false;
}

pid_t
start_program(const char *const *argv, int input, int output)
{
	posix_spawn_file_actions_t actions;
	pid_t pid;
	int error;

	posix_spawn_file_actions_init(&actions);
	if (input != STDIN_FILENO)
		posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	if (output != STDOUT_FILENO)
		posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	error = posix_spawnp(&pid, argv[0], &actions, NULL, (char *const *) argv,
						 environ);
	posix_spawn_file_actions_destroy(&actions);
	errno = error;
	return error ? -1 : pid;
}

int
await_program(pid_t pid, bool *stopped)
{
	int status;

	awaited_pid = pid;
	outlive_signal = stopped != NULL;
	if (waitpid(pid, &status, 0) < 0)
		pg_fatal("could not wait for a program: %m");
	awaited_pid = 0;
	outlive_signal = false;
	if (stopped)
		*stopped = was_signalled;
	return status;
}
