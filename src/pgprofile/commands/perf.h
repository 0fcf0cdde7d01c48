/*
 * perf.h
 *		Recording with perf, and turning its files into text.
 *
 * The files are in a private directory, which is removed at exit.
 */
#ifndef PGPROFILE_COMMANDS_PERF_H
#define PGPROFILE_COMMANDS_PERF_H

#include "pgprofile/commands/target.h"
#include "wire/str.h"

typedef struct Recording
{
	const char *script; /* the file with the output of "perf script" */
	int status;			/* the command's, as waitpid() gives it */
	bool stopped;		/* by the user, with Ctrl-C or another signal */
} Recording;

/* Exits with a message if perf cannot record. */
extern Recording perf_record(const Options *options,
							 const RecordTarget *target);

/* Whether these are the first bytes of a perf.data file. */
extern bool starts_as_perf_data(Str start);

/* Where to put such a file if it is compressed or comes through a pipe. */
extern const char *perf_data_temporary(void);

/*
 * Converts such a file, and returns the path of the text, which the next call
 * overwrites.  If perf fails, logs that under the name and returns NULL.
 */
extern const char *perf_script(const Options *options, const char *data,
							   const char *name);

/* Whether that text has more than comments and mappings. */
extern bool script_has_samples(Str script);

#endif
