/*
 * child.c
 *		Runs a function in a child process, and collects its output.
 *
 * The child writes either its result or a message to a pipe, and its exit
 * status says which.  It has only the thread that forked it.  That is enough,
 * since it needs no lock but malloc's, which the C library resets in a child.
 */
#include "pgprofile/debug/elf/child.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_GAVE_UP 100

/* A small file can repeat its ranges without end, so arrays have a limit. */
#define MAX_ARRAY_ITEMS (1U << 28)

#define READ_BYTES 65536

static void finish(const char *bytes, size_t size, int status)
	__attribute__((noreturn));

static void
finish(const char *bytes, size_t size, int status)
{
	while (size > 0)
	{
		ssize_t written = write(STDOUT_FILENO, bytes, size);

		if (written <= 0)
			_exit(EXIT_FAILURE);
		bytes += written;
		size -= written;
	}
	_exit(status);
}

void
give_up(const char *format, ...)
{
	char message[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	finish(message, strlen(message), EXIT_GAVE_UP);
}

void *
grow_array(void *items, uint32 *capacity, size_t item_size)
{
	if (*capacity >= MAX_ARRAY_ITEMS)
		give_up("the file has more than %u ranges, functions or names",
				MAX_ARRAY_ITEMS);
	*capacity = Max(2 * *capacity, 16);
	return pg_realloc(items, *capacity * item_size);
}

/* Libraries call exit() when they lack memory. */
static void
skip_parents_exit_handlers(void)
{
	give_up("out of memory");
}

static void
leave_parent_behind(int output)
{
	sigset_t none;

	(void) signal(SIGINT, SIG_DFL);
	(void) signal(SIGTERM, SIG_DFL);
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
		(void) signal(SIGHUP, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (dup2(output, STDOUT_FILENO) < 0 ||
		atexit(skip_parents_exit_handlers) != 0)
		_exit(EXIT_FAILURE);
#ifdef CLOSE_RANGE_CLOEXEC
	/* The server's sockets and locks must not outlive it here. */
	close_range(STDERR_FILENO + 1, ~0U, 0);
#endif
}

/* Appends all that comes through the pipe.  If that fails, errno says why. */
static bool
read_all(int input, StringInfo result)
{
	ssize_t length;

	do
	{
		enlargeStringInfo(result, READ_BYTES);
		length = read(input, result->data + result->len, READ_BYTES);
		result->len += (int) Max(length, 0);
	} while (length > 0 || (length < 0 && errno == EINTR));
	result->data[result->len] = '\0';
	return length == 0;
}

static char *
await_child(pid_t pid, int input, StringInfo result)
{
	int start = result->len;
	char *fault = read_all(input, result)
					  ? NULL
					  : psprintf("could not read from a child process: %m");
	int status = 0;

	close(input);
	while (waitpid(pid, &status, 0) < 0 && fault == NULL)
	{
		if (errno != EINTR)
			fault = psprintf("could not wait for a child process: %m");
	}
	if (fault == NULL && WIFEXITED(status) &&
		WEXITSTATUS(status) == EXIT_GAVE_UP)
		fault = pg_strdup(result->data + start);
	else if (fault == NULL && status != 0)
	{
		char *end = wait_result_to_str(status);

		fault =
			psprintf("could not read the file, which may be damaged: %s", end);
		free(end);
	}
	if (fault != NULL)
		result->data[result->len = start] = '\0';
	return fault;
}

char *
run_in_child(void (*make)(const void *argument, StringInfo out),
			 const void *argument, StringInfo result)
{
	int ends[2];
	pid_t pid;
	char *fault;

	if (pipe2(ends, O_CLOEXEC) != 0)
		return psprintf("could not create a pipe: %m");
	pid = fork();
	if (pid == 0)
	{
		StringInfoData out;

		close(ends[0]);
		leave_parent_behind(ends[1]);
		initStringInfo(&out);
		make(argument, &out);
		finish(out.data, out.len, EXIT_SUCCESS);
	}
	fault = pid < 0 ? psprintf("could not start a child process: %m") : NULL;
	close(ends[1]);
	if (fault == NULL)
		return await_child(pid, ends[0], result);
	close(ends[0]);
	return fault;
}
