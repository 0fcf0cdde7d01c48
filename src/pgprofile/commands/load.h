/*
 * load.h
 *		pgprofile load: stores files of profiles.
 */
#ifndef PGPROFILE_COMMANDS_LOAD_H
#define PGPROFILE_COMMANDS_LOAD_H

#include "pgprofile/common/cli.h"

/* Returns the exit status. */
extern int load_command(const Options *options);

#endif
