/*
 * process.h
 *		Other programs, signals, and leaving nothing behind.
 */
#ifndef PGPROFILE_COMMON_PROCESS_H
#define PGPROFILE_COMMON_PROCESS_H

#include "pgprofile/common/cli.h"

/*
 * Call this before opening anything.  If standard input, output or error is
 * closed, the next file or socket would get its number, and our messages with
 * it.  This takes the number, with a descriptor on which I/O still fails.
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
 * Waits for a program, and returns its status as waitpid() does.  With
 * "stopped", a signal meanwhile sets it, and ends that program but not us.
 */
extern int await_program(pid_t pid, bool *stopped);

#endif
