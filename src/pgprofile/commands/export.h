/*
 * export.h
 *		pgprofile export: writes a query's profile to a file.
 */
#ifndef PGPROFILE_COMMANDS_EXPORT_H
#define PGPROFILE_COMMANDS_EXPORT_H

#include "pgprofile/common/cli.h"

/* Returns the exit status. */
extern int export_command(const Options *options);

#endif
