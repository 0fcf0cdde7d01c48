/*
 * serve.h
 *		pgprofile serve: receives profiles over HTTP, and serves the explorer.
 */
#ifndef PGPROFILE_SERVE_SERVE_H
#define PGPROFILE_SERVE_SERVE_H

#include "pgprofile/common/cli.h"

/*
 * Takes the program's name and the arguments after "serve", and returns the
 * exit status.  Logging must be set up already.  The server reads its own
 * options and handles signals itself, so getopt_long() must not have run.
 */
extern int serve_command(int argc, char **argv);

#endif
