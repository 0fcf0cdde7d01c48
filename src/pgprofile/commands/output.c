/*
 * output.c
 *		The formats that can be written, and writing the file.
 */
#include "pgprofile/commands/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/string.h"

#include "pgprofile/common/process.h"

/* An SQL function, and the options that are named arguments of it. */
typedef struct Writer
{
	const char *function;
	const char *options;
} Writer;

typedef struct Format
{
	const char *name;
	const char *extension;
	Writer one;
	Writer diff;
} Format;

/* The first extension that fits decides. */
static const Format formats[] = {
	{"svg",
	 ".svg",
	 {"flamegraph_svg", "title metric group-by inverted layout"},
	 {"flamegraph_diff_svg", "title metric group-by inverted scale-by"}},
	{"pprof", ".pb.gz", {"profile_to_pprof", ""}},
	{"speedscope", ".speedscope.json", {"profile_to_speedscope", "metric"}},
	{"folded", ".folded", {"profile_to_folded", "metric"}},
	{"sentry", ".json", {"profile_to_json", ""}},
};

struct Output
{
	const Options *options;
	const Format *format;
	FILE *file;
	char *temporary; /* what is being written, unless that is the target */
	const char *target;
};

static const Format *
choose_format(const Options *options)
{
	StringInfoData choices;

	initStringInfo(&choices);
	for (size_t i = 0; i < lengthof(formats); i++)
	{
		const Format *format = &formats[i];

		if (options->format
				? strcmp(options->format, format->name) == 0
				: pg_str_endswith(options->output, format->extension))
		{
			pfree(choices.data);
			return format;
		}
		appendStringInfo(&choices, "%s%s", i > 0 ? ", " : "",
						 options->format ? format->name : format->extension);
	}
	if (options->format)
		usage_error("unknown format \"%s\": use one of %s", options->format,
					choices.data);
	usage_error("cannot tell the format of \"%s\": use --format, or end the "
				"name with one of %s",
				options->output, choices.data);
}

/* Beside the target, so that it can be renamed, and with the target's mode. */
static FILE *
create_temporary(Output *output, mode_t mode)
{
	int fd;

	output->temporary = psprintf("%s.XXXXXX", output->target);
	fd = mkstemp(output->temporary);
	if (fd < 0)
		return NULL;
	remove_at_exit(output->temporary);
	fchmod(fd, mode);
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	return fdopen(fd, "w");
}

Output *
output_open(const Options *options)
{
	Output *output = pg_malloc0(sizeof(Output));
	const char *path = options->output;
	mode_t mask = umask(0);
	struct stat existing;

	umask(mask);
	output->options = options;
	output->format = choose_format(options);
	output->target = path;
	if (strcmp(path, "-") == 0)
		output->file = stdout;
	else if (stat(path, &existing) != 0)
		output->file = create_temporary(output, DEFFILEMODE & ~mask);
	else if (!S_ISREG(existing.st_mode)) /* a device or a pipe */
		output->file = fopen(path, "we");
	else if ((output->target = realpath(path, NULL))) /* follows a symlink */
		output->file = create_temporary(output, existing.st_mode & ACCESSPERMS);
	if (output->file == NULL)
		pg_fatal("could not create file \"%s\": %m", path);
	return output;
}

static const char *
argument_type(const Setting *option)
{
	return strcmp(option->name, "inverted") == 0 ? "bool" : "text";
}

char *
output_call(const Output *output, const Database *db, const char *profiles,
			bool is_diff, Parameters *parameters)
{
	const Format *format = output->format;
	const Writer *writer = is_diff ? &format->diff : &format->one;
	const Settings *arguments = &output->options->arguments;
	StringInfoData call;

	if (writer->function == NULL)
		pg_fatal("the query has two profile columns, but format %s cannot "
				 "show a diff: only svg can",
				 format->name);
	initStringInfo(&call);
	appendStringInfo(&call, "%s.%s(%s", db->schema, writer->function, profiles);
	for (int i = 0; i < arguments->count; i++)
	{
		const Setting *option = &arguments->items[i];

		if (strstr(writer->options, option->name) == NULL)
			usage_error("--%s does not apply to %s in format %s", option->name,
						is_diff ? "a diff" : "one profile", format->name);
		appendStringInfoString(&call, ", ");
		for (const char *c = option->name; *c; c++)
			appendStringInfoChar(&call, *c == '-' ? '_' : *c);
		appendStringInfo(&call, " => $%d::pg_catalog.%s",
						 add_text(parameters, option->value),
						 argument_type(option));
	}
	appendStringInfoChar(&call, ')');
	return call.data;
}

void
output_write(Output *output, const PGresult *result)
{
	size_t length = PQgetlength(result, 0, 0);

	if (fwrite(PQgetvalue(result, 0, 0), 1, length, output->file) != length ||
		fclose(output->file) != 0 ||
		(output->temporary && rename(output->temporary, output->target) != 0))
		pg_fatal("could not write file \"%s\": %m", output->options->output);
	if (output->temporary)
		pg_log_info("wrote %s", output->options->output);
}
