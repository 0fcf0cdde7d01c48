/*
 * process.h
 *		Child processes, signals, and the removal of temporary files.
 */
#ifndef PGPROFILE_COMMON_PROCESS_H
#define PGPROFILE_COMMON_PROCESS_H

#include "pgprofile/common/cli.h"

/*
 * Call this before opening anything.  If standard input, output or error is
 * closed, the next file or socket would get its descriptor, and would receive
 * our messages.  This occupies the descriptor in such a way that I/O on it
 * still fails.
 */
extern void reserve_standard_descriptors(void);

/*
 * From now on Ctrl-C, SIGTERM and SIGHUP cancel the query in progress and
 * remove the temporary files before they end the process.
 */
extern void handle_signals(void);
extern void cancel_on_signal(PGconn *conn);

/* A directory must be named before the files in it. */
extern void remove_at_exit(const char *path);
extern void keep_at_exit(const char *path);

/* Whether execvp() would find this program.  If not, errno says why. */
extern bool find_program(const char *name);

/*
 * Starts a program from PATH, without a shell, with these descriptors as its
 * standard input and output.  Returns -1 and sets errno if that fails.
 */
extern pid_t start_program(const char *const *argv, int input, int output);

/*
 * Waits for a program, and returns its status as waitpid() does.  If "stopped"
 * is not NULL, a signal during the wait sets it and terminates only that
 * program.
 */
extern int await_program(pid_t pid, bool *stopped);

#endif
