/*
 * output.h
 *		The file that -o names: its format, the SQL that writes that format,
 *		and replacing the file whole or not at all.
 */
#ifndef PGPROFILE_COMMANDS_OUTPUT_H
#define PGPROFILE_COMMANDS_OUTPUT_H

#include "pgprofile/commands/client.h"

typedef struct Output Output;

/* Exits if the format is unknown, or the file cannot be created. */
extern Output *output_open(const Options *options);

/*
 * Returns a call that gives the file's content, and adds its parameters.
 * "profiles" is SQL for one profile or, for a diff, two.  Exits if the format
 * cannot show that, or cannot follow one of the options.
 */
extern char *output_call(const Output *output, const Database *db,
						 const char *profiles, bool is_diff,
						 Parameters *parameters);

/* Writes the first value of the result, or exits. */
extern void output_write(Output *output, const PGresult *result);

#endif
