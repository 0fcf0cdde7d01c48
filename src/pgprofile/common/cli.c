/*
 * cli.c
 *		Looks up settings, and reports a wrong command line.
 */
#include "pgprofile/common/cli.h"

static const char *help_command = "pgprofile --help";

void
set_help_command(const char *command)
{
	help_command = command;
}

void
exit_with_usage(void)
{
	pg_log_error_hint("Try \"%s\" for more information.", help_command);
	exit(EXIT_USAGE);
}

void
usage_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	pg_log_generic_v(PG_LOG_ERROR, PG_LOG_PRIMARY, format, arguments);
	va_end(arguments);
	exit_with_usage();
}

const char *
find_setting(const Settings *settings, const char *name)
{
	for (int i = 0; i < settings->count; i++)
	{
		if (strcmp(settings->items[i].name, name) == 0)
			return settings->items[i].value;
	}
	return NULL;
}
