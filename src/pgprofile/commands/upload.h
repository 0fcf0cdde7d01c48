/*
 * upload.h
 *		pgprofile upload: debug files and source maps into a store.
 */
#ifndef PGPROFILE_COMMANDS_UPLOAD_H
#define PGPROFILE_COMMANDS_UPLOAD_H

#include "pgprofile/common/cli.h"

extern int upload_command(const Options *options);

#endif
