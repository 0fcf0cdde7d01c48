/*
 * target.h
 *		What pgprofile record records, and for how long.
 *
 * That is a command, until it ends.  Or it is running processes, until they end
 * or the command does, which is then not recorded itself.
 */
#ifndef PGPROFILE_COMMANDS_TARGET_H
#define PGPROFILE_COMMANDS_TARGET_H

#include "pgprofile/common/cli.h"

typedef struct RecordTarget
{
	const char *pids;			/* as in "12,34", or NULL */
	const char *const *command; /* NULL-terminated; may be empty with pids */
	const char *name;			/* for messages */
	const char *source;			/* for the table's column of that name */
} RecordTarget;

/* Exits if the options name nothing to record, or something that is missing. */
extern RecordTarget choose_target(const Options *options);

#endif
