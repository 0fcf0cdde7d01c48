/*
 * perf.h
 *		Recording with perf.
 *
 * The files lie in a private directory, which goes when the process ends.
 */
#ifndef PGPROFILE_COMMANDS_PERF_H
#define PGPROFILE_COMMANDS_PERF_H

#include "pgprofile/commands/target.h"

typedef struct Recording
{
	const char *script; /* the file with the output of "perf script" */
	int status;			/* the command's, as waitpid() gives it */
	bool stopped;		/* by the user, with Ctrl-C or another signal */
} Recording;

/* Exits with a message if perf cannot record. */
extern Recording perf_record(const Options *options, const Target *target);

#endif
