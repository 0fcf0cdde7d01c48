/*
 * main.c
 *		Reads pgprofile's command line, and runs the command.
 *
 * Options may stand anywhere before the program to record, so all are read in
 * one pass, and only then checked against the command.
 */
#include "pgprofile/common/cli.h"

#include "pgprofile/commands/check.h"
#include "pgprofile/commands/export.h"
#include "pgprofile/commands/load.h"
#include "pgprofile/commands/record.h"
#include "pgprofile/commands/upload.h"
#include "pgprofile/common/connection.h"
#include "pgprofile/common/process.h"
#include "pgprofile/help.h"
#include "pgprofile/serve/serve.h"

/* What getopt_long() returns for a word that is no option. */
#define OPERAND 1

/* Options without a letter. */
enum
{
	OPTION_HELP = 256,
	OPTION_STORE,
	OPTION_TAG,
	OPTION_SERVICE,
	OPTION_KIND,
	OPTION_RELEASE,
	OPTION_FORMAT,
	OPTION_AT,
	OPTION_UNIT,
	OPTION_DEBUG_FILES,
	OPTION_DRAWING,
	OPTION_MEASURING,
	OPTION_CALL_GRAPH,
	OPTION_NO_INLINE,
	OPTION_LINES,
	OPTION_PID,
	OPTION_DURATION,
	OPTION_BEFORE,
	OPTION_AFTER,
	OPTION_LABEL,
	OPTION_BEFORE_LABEL,
	OPTION_AFTER_LABEL,
	OPTION_MIN_DELTA,
	OPTION_SINCE,
	OPTION_UNTIL,
	OPTION_ALL_SERVICES,
	OPTION_PRODUCER,
	OPTION_OUTPUT_FORMAT,
};

static const char short_options[] = "-" CONNECTION_SHORT_OPTIONS "qVt:o:e:F:";

static const struct option long_options[] = {
	CONNECTION_LONG_OPTIONS,
	{"quiet", no_argument, NULL, 'q'},
	{"version", no_argument, NULL, 'V'},
	{"help", no_argument, NULL, OPTION_HELP},
	{"table", required_argument, NULL, 't'},
	{"tag", required_argument, NULL, OPTION_TAG},
	{"store", required_argument, NULL, OPTION_STORE},
	{"service", required_argument, NULL, OPTION_SERVICE},
	{"kind", required_argument, NULL, OPTION_KIND},
	{"release", required_argument, NULL, OPTION_RELEASE},
	{"format", required_argument, NULL, OPTION_FORMAT},
	{"at", required_argument, NULL, OPTION_AT},
	{"unit", required_argument, NULL, OPTION_UNIT},
	{"debug-files", required_argument, NULL, OPTION_DEBUG_FILES},
	{"output", required_argument, NULL, 'o'},
	{"title", required_argument, NULL, OPTION_DRAWING},
	{"metric", required_argument, NULL, OPTION_MEASURING},
	{"layout", required_argument, NULL, OPTION_DRAWING},
	{"group-by", required_argument, NULL, OPTION_MEASURING},
	{"scale-by", required_argument, NULL, OPTION_MEASURING},
	{"inverted", no_argument, NULL, OPTION_DRAWING},
	{"event", required_argument, NULL, 'e'},
	{"frequency", required_argument, NULL, 'F'},
	{"call-graph", required_argument, NULL, OPTION_CALL_GRAPH},
	{"no-inline", no_argument, NULL, OPTION_NO_INLINE},
	{"lines", no_argument, NULL, OPTION_LINES},
	{"pid", required_argument, NULL, OPTION_PID},
	{"duration", required_argument, NULL, OPTION_DURATION},
	{"before", required_argument, NULL, OPTION_BEFORE},
	{"after", required_argument, NULL, OPTION_AFTER},
	{"label", required_argument, NULL, OPTION_LABEL},
	{"before-label", required_argument, NULL, OPTION_BEFORE_LABEL},
	{"after-label", required_argument, NULL, OPTION_AFTER_LABEL},
	{"min-delta", required_argument, NULL, OPTION_MIN_DELTA},
	{"since", required_argument, NULL, OPTION_SINCE},
	{"until", required_argument, NULL, OPTION_UNTIL},
	{"all-services", no_argument, NULL, OPTION_ALL_SERVICES},
	{"producer", required_argument, NULL, OPTION_PRODUCER},
	{"output-format", required_argument, NULL, OPTION_OUTPUT_FORMAT},
	{NULL, 0, NULL, 0},
};

#define COMMON_OPTIONS 'd', 'h', 'p', 'U', 'w', 'W', 'q'
#define TABLE_OPTIONS 't', OPTION_STORE, OPTION_TAG, OPTION_SERVICE, OPTION_KIND
#define WRITING_OPTIONS 'o', OPTION_FORMAT, OPTION_DRAWING, OPTION_MEASURING
#define RECORDING_OPTIONS                                                      \
	'e', 'F', OPTION_CALL_GRAPH, OPTION_NO_INLINE, OPTION_LINES, OPTION_PID,   \
		OPTION_DURATION

typedef struct Command
{
	const char *name;
	int (*run)(const Options *options);
	int options[lengthof(long_options)]; /* 0 ends them */
} Command;

static const Command commands[] = {
	{"load",
	 load_command,
	 {COMMON_OPTIONS, TABLE_OPTIONS, OPTION_FORMAT, OPTION_AT, OPTION_UNIT,
	  OPTION_DEBUG_FILES}},
	{"record",
	 record_command,
	 {COMMON_OPTIONS, TABLE_OPTIONS, WRITING_OPTIONS, RECORDING_OPTIONS,
	  OPTION_DEBUG_FILES}},
	{"upload",
	 upload_command,
	 {COMMON_OPTIONS, OPTION_STORE, OPTION_SERVICE, OPTION_RELEASE}},
	{"export", export_command, {COMMON_OPTIONS, WRITING_OPTIONS}},
	{"check",
	 check_command,
	 {COMMON_OPTIONS, TABLE_OPTIONS, OPTION_MEASURING, OPTION_BEFORE,
	  OPTION_AFTER, OPTION_LABEL, OPTION_BEFORE_LABEL, OPTION_AFTER_LABEL,
	  OPTION_MIN_DELTA, OPTION_SINCE, OPTION_UNTIL, OPTION_ALL_SERVICES,
	  OPTION_PRODUCER, OPTION_OUTPUT_FORMAT}},
};

#define COMMAND_NAMES "load, record, upload, export, check or serve"

static void __attribute__((noreturn)) print_and_exit(const char *text)
{
	if (fputs(text, stdout) == EOF || fflush(stdout) != 0)
		pg_fatal("could not write to standard output: %m");
	exit(EXIT_SUCCESS);
}

static void
add_setting(Settings *settings, const char *kind, Setting setting)
{
	if (find_setting(settings, setting.name))
		usage_error("%s \"%s\" is given twice", kind, setting.name);
	settings->items =
		pg_realloc(settings->items, (settings->count + 1) * sizeof(Setting));
	settings->items[settings->count++] = setting;
}

static void
add_pair(Settings *settings, const char *kind, const char *text)
{
	const char *equals = strchr(text, '=');

	if (equals == NULL || equals == text)
		usage_error("%s \"%s\" is not of the form KEY=VALUE", kind, text);
	add_setting(settings, kind,
				(Setting){pnstrdup(text, equals - text), equals + 1});
}

static void
set_option(Options *options, const struct option *option, const char *value)
{
	switch (option->val)
	{
		case 'q':
			pg_logging_set_level(PG_LOG_WARNING);
			break;
		case 'V':
			print_and_exit("pgprofile " PGPROFILE_VERSION "\n");
		case OPTION_HELP:
			print_and_exit(help_text);
		case 't':
			options->table = value;
			break;
		case OPTION_TAG:
			add_pair(&options->tags, "tag", value);
			break;
		case OPTION_SERVICE:
		case OPTION_KIND:
			add_setting(&options->tags, "tag", (Setting){option->name, value});
			break;
		case OPTION_RELEASE:
			options->release = value;
			break;
		case OPTION_STORE:
			options->store = value;
			break;
		case OPTION_FORMAT:
			options->format = value;
			break;
		case OPTION_AT:
			options->at = value;
			break;
		case OPTION_UNIT:
			options->unit = value;
			break;
		case OPTION_DEBUG_FILES:
			options->debug_files =
				pg_realloc(options->debug_files,
						   (options->debug_file_count + 1) * sizeof(char *));
			options->debug_files[options->debug_file_count++] =
				pg_strdup(value);
			break;
		case 'o':
			options->output = value;
			break;
		case OPTION_DRAWING:
		case OPTION_MEASURING:
			add_setting(&options->arguments, "option",
						(Setting){option->name, value});
			break;
		case 'e':
			options->event = value;
			break;
		case 'F':
			options->frequency = value;
			break;
		case OPTION_CALL_GRAPH:
			options->call_graph = value;
			break;
		case OPTION_NO_INLINE:
			options->no_inline = true;
			break;
		case OPTION_LINES:
			options->lines = true;
			break;
		case OPTION_PID:
			options->pids =
				options->pids ? psprintf("%s,%s", options->pids, value) : value;
			break;
		case OPTION_DURATION:
			options->duration = value;
			break;
		case OPTION_BEFORE:
			add_pair(&options->before, "tag", value);
			break;
		case OPTION_AFTER:
			add_pair(&options->after, "tag", value);
			break;
		case OPTION_LABEL:
			add_pair(&options->labels, "label", value);
			break;
		case OPTION_BEFORE_LABEL:
			add_pair(&options->before_labels, "label", value);
			break;
		case OPTION_AFTER_LABEL:
			add_pair(&options->after_labels, "label", value);
			break;
		case OPTION_MIN_DELTA:
			options->min_delta = value;
			break;
		case OPTION_SINCE:
			options->since = value;
			break;
		case OPTION_UNTIL:
			options->until = value;
			break;
		case OPTION_ALL_SERVICES:
			options->all_services = true;
			break;
		case OPTION_PRODUCER:
			options->producer = value;
			break;
		case OPTION_OUTPUT_FORMAT:
			options->output_format = value;
			break;
		default:
			set_connection_option(&options->connection, option->val, value);
	}
}

/* The index of the long option that a letter stands for. */
static int
find_option(int letter)
{
	int index = 0;

	while (long_options[index].val != letter)
		index++;
	return index;
}

/* Sets the options, and returns the other words.  The first is the command. */
static char **
read_arguments(int argc, char **argv, Options *options, bool *given)
{
	char **words = pg_malloc0((argc + 1) * sizeof(char *));
	int count = 0;

	/* From the name of the program to record on, options are that program's. */
	while (count < 2 || strcmp(words[0], "record") != 0)
	{
		int index = -1;
		int code;

		/* getopt_long() would return '?' for this, as it does for an error. */
		if (optind < argc && strcmp(argv[optind], "-?") == 0)
			argv[optind] = "--help";
		code = getopt_long(argc, argv, short_options, long_options, &index);
		if (code == -1)
			break;
		if (code == '?')
			exit_with_usage();
		if (code == OPERAND)
		{
			words[count++] = optarg;
			continue;
		}
		if (index < 0)
			index = find_option(code);
		given[index] = true;
		set_option(options, &long_options[index],
				   long_options[index].has_arg ? optarg : "true");
	}
	while (optind < argc)
		words[count++] = argv[optind++];
	return words;
}

static const Command *
find_command(const char *name)
{
	if (name == NULL)
		usage_error("a command is needed: " COMMAND_NAMES);
	if (strcmp(name, "serve") == 0)
		usage_error("the options of serve must follow its name");
	for (size_t i = 0; i < lengthof(commands); i++)
	{
		if (strcmp(name, commands[i].name) == 0)
			return &commands[i];
	}
	usage_error("unknown command \"%s\": use " COMMAND_NAMES, name);
}

static void
refuse_foreign_options(const Command *command, const bool *given)
{
	for (size_t i = 0; i < lengthof(long_options); i++)
	{
		const int *own = command->options;

		while (*own && *own != long_options[i].val)
			own++;
		if (given[i] && !*own)
			usage_error("%s has no option --%s", command->name,
						long_options[i].name);
	}
}

/* The server has options of its own, and handles signals in its own way. */
static int
serve(int argc, char **argv)
{
#ifdef HAVE_SERVE
	argv[1] = argv[0];
	return serve_command(argc - 1, argv + 1);
#else
	pg_log_error("this pgprofile was built without the command serve");
	pg_log_error_hint(
		"Build it again with the development files of "
		"libmicrohttpd, jansson, brotli, libdeflate, snappy and libcurl "
		"installed.");
	return EXIT_FAILURE;
#endif
}

int
main(int argc, char **argv)
{
	/*
	 * cpu-clock exists in virtual machines too, and means the same on every
	 * processor.  Few binaries have frame pointers, but all have the tables
	 * that dwarf unwinds with.  A prime rate stays out of step with timers.
	 */
	static Options options = {.connection = CONNECTION_DEFAULTS,
							  .event = "cpu-clock",
							  .frequency = "997",
							  .call_graph = "dwarf,16384",
							  .min_delta = "1%",
							  .output_format = "text"};
	bool given[lengthof(long_options)] = {0};
	const Command *command;
	char **words;

	pg_logging_init(argv[0]);
	reserve_standard_descriptors();
	if (argc > 1 && strcmp(argv[1], "serve") == 0)
		return serve(argc, argv);
	words = read_arguments(argc, argv, &options, given);
	command = find_command(words[0]);
	refuse_foreign_options(command, given);
	if (options.table && options.store)
		usage_error("--table and --store exclude each other");
	if (options.unit && !options.store)
		usage_error("--unit needs --store");
	options.operands = words + 1;

	handle_signals();
	return command->run(&options);
}
