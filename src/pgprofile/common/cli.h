/*
 * cli.h
 *		The parsed options of pgprofile, its exit statuses, and usage errors.
 *
 * The client parses no profiles: the extension reads and writes every format.
 * All messages go to standard error, since standard output belongs to an
 * export, to a check's report or to the program being recorded.
 */
#ifndef PGPROFILE_COMMON_CLI_H
#define PGPROFILE_COMMON_CLI_H

#include "postgres_fe.h"

#include "common/logging.h"
#include "fe_utils/connect_utils.h"
#include "lib/stringinfo.h"

#define EXIT_USAGE 2
#define EXIT_REGRESSION 3
#define EXIT_TOO_LITTLE_DATA 4

typedef struct Setting
{
	const char *name;
	const char *value;
} Setting;

typedef struct Settings
{
	Setting *items;
	int count;
} Settings;

/* The value of that name, or NULL. */
extern const char *find_setting(const Settings *settings, const char *name);

/* A string that was not given, and has no default, is NULL. */
typedef struct Options
{
	ConnParams connection;
	const char *table;
	const char *store;
	Settings tags; /* with those of --service and --kind */
	const char *release;
	const char *format;
	const char *at;
	const char *unit;
	char **debug_files;
	int debug_file_count;
	const char *output;
	Settings arguments; /* for SQL, by the option's long name, as "title" */
	const char *event;
	const char *frequency;
	const char *call_graph;
	bool no_inline;
	bool lines;
	const char *pids; /* separated by commas */
	const char *duration;
	Settings before;
	Settings after;
	Settings labels;
	Settings before_labels;
	Settings after_labels;
	const char *min_delta;
	const char *since;
	const char *until;
	bool all_services;
	const char *producer;
	const char *output_format;
	char **operands; /* terminated by NULL */
} Options;

/* Names the help that usage errors point to, if not "pgprofile --help". */
extern void set_help_command(const char *command);

/* Both point to the command's help, and exit with EXIT_USAGE. */
extern void exit_with_usage(void) __attribute__((noreturn));
extern void usage_error(const char *format, ...)
	__attribute__((noreturn, format(printf, 1, 2)));

#endif
