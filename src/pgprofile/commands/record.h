/*
 * record.h
 *		pgprofile record: profiles a program with perf, and stores the result.
 */
#ifndef PGPROFILE_COMMANDS_RECORD_H
#define PGPROFILE_COMMANDS_RECORD_H

#include "pgprofile/common/cli.h"

/* Returns the exit status. */
extern int record_command(const Options *options);

#endif
