/*
 * check.h
 *		pgprofile check: compares two groups of profiles.
 */
#ifndef PGPROFILE_COMMANDS_CHECK_H
#define PGPROFILE_COMMANDS_CHECK_H

#include "pgprofile/common/cli.h"

/* Returns the exit status. */
extern int check_command(const Options *options);

#endif
