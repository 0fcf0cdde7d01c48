/*
 * connection.h
 *		The options that say where to connect, which every command has.
 */
#ifndef PGPROFILE_COMMON_CONNECTION_H
#define PGPROFILE_COMMON_CONNECTION_H

#include "postgres_fe.h"

#include "fe_utils/connect_utils.h"
#include "getopt_long.h"

#define CONNECTION_SHORT_OPTIONS "d:h:p:U:wW"

/* clang-format off */
#define CONNECTION_LONG_OPTIONS \
	{"dbname", required_argument, NULL, 'd'}, \
	{"host", required_argument, NULL, 'h'}, \
	{"port", required_argument, NULL, 'p'}, \
	{"username", required_argument, NULL, 'U'}, \
	{"no-password", no_argument, NULL, 'w'}, \
	{"password", no_argument, NULL, 'W'}

/* An empty name leaves the choice of the database to libpq. */
#define CONNECTION_DEFAULTS {.dbname = ""}
/* clang-format on */

#define CONNECTION_HELP                                                        \
	"Connecting, as psql does, with defaults from the PG* variables:\n"        \
	"  -d, --dbname=DBNAME    database name, connection string or URI\n"       \
	"  -h, --host=HOSTNAME    server host or socket directory\n"               \
	"  -p, --port=PORT        server port\n"                                   \
	"  -U, --username=NAME    database user\n"                                 \
	"  -w, --no-password      never prompt for a password\n"                   \
	"  -W, --password         always prompt for a password\n"

/* Handles a result of getopt_long(); false if it is not a connection option. */
extern bool set_connection_option(ConnParams *connection, int code,
								  const char *value);

#endif
