/*
 * perf.h
 *		Running a program under perf.
 *
 * The files lie in a private directory, which goes when the process ends.
 */
#ifndef PROFILE_CLI_PERF_H
#define PROFILE_CLI_PERF_H

#include "cli/cli.h"

typedef struct Recording
{
	const char *script; /* the file with the output of "perf script" */
	int status;			/* the program's, as waitpid() gives it */
	bool stopped;		/* by the user, with Ctrl-C or another signal */
} Recording;

/* Records the operands as a command.  Exits, saying why, if perf cannot. */
extern Recording perf_record(const Options *options);

#endif
