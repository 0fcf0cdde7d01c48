/*
 * main.c
 *		Reads pgprofile's command line.
 *
 * Options may stand anywhere before the program to record, so all are read in
 * one pass, and only then checked against the command.
 */
#include "cli/cli.h"

#include "cli/connection.h"
#include "cli/process.h"

/* What getopt_long() returns for a word that is no option. */
#define OPERAND 1

/* Options without a letter. */
enum
{
	OPTION_HELP = 256,
	OPTION_TAG,
	OPTION_FORMAT,
	OPTION_DRAWING,
	OPTION_CALL_GRAPH,
	OPTION_NO_INLINE,
};

static const char short_options[] = "-" CONNECTION_SHORT_OPTIONS "qVt:o:e:F:";

static const struct option long_options[] = {
	CONNECTION_LONG_OPTIONS,
	{"quiet", no_argument, NULL, 'q'},
	{"version", no_argument, NULL, 'V'},
	{"help", no_argument, NULL, OPTION_HELP},
	{"table", required_argument, NULL, 't'},
	{"tag", required_argument, NULL, OPTION_TAG},
	{"format", required_argument, NULL, OPTION_FORMAT},
	{"output", required_argument, NULL, 'o'},
	{"title", required_argument, NULL, OPTION_DRAWING},
	{"metric", required_argument, NULL, OPTION_DRAWING},
	{"layout", required_argument, NULL, OPTION_DRAWING},
	{"group-by", required_argument, NULL, OPTION_DRAWING},
	{"scale-by", required_argument, NULL, OPTION_DRAWING},
	{"inverted", no_argument, NULL, OPTION_DRAWING},
	{"event", required_argument, NULL, 'e'},
	{"frequency", required_argument, NULL, 'F'},
	{"call-graph", required_argument, NULL, OPTION_CALL_GRAPH},
	{"no-inline", no_argument, NULL, OPTION_NO_INLINE},
	{NULL, 0, NULL, 0},
};

static const char help[] =
	"pgprofile moves sampling profiles into and out of PostgreSQL.\n"
	"\n"
	"Usage:\n"
	"  pgprofile load   [OPTION]... FILE|DIRECTORY|-...\n"
	"  pgprofile record [OPTION]... [-o FILE] -- COMMAND [ARGUMENT]...\n"
	"  pgprofile export [OPTION]... -o FILE QUERY\n"
	"\n"
	"load stores files of any format; JSON Lines gives a row a line.\n"
	"record runs a program under perf, and stores its profile.\n"
	"export writes a query's profile; two profile columns give their diff.\n"
	"\n"
	"Storing (load, record):\n"
	"  -t, --table=NAME       table, created if missing (default: profiles)\n"
	"      --tag=KEY=VALUE    for the column KEY, and the column tags\n"
	"      --format=NAME      load only: read as this format, not by content\n"
	"\n"
	"Writing (export, record):\n"
	"  -o, --output=FILE      .svg, .pb.gz, .speedscope.json, .folded or\n"
	"                         .json; - is standard output\n"
	"      --format=NAME      svg, pprof, speedscope, folded or sentry,\n"
	"                         whatever the file's name\n"
	"      --metric=NAME      metric to show, if not the default one\n"
	"      --title=TEXT       title of the picture\n"
	"      --layout=NAME      left_heavy, alphabetical or call_order\n"
	"      --group-by=KEY     function, name, line, file or module\n"
	"      --scale-by=NAME    for a diff: none, total, duration or profiles\n"
	"      --inverted         begin at the leaves\n"
	"\n"
	"Recording (record):\n"
	"  -e, --event=EVENT      perf's event (default: cpu-clock)\n"
	"  -F, --frequency=HZ     samples a second (default: 997)\n"
	"      --call-graph=MODE  fp, lbr or dwarf[,BYTES] (default: dwarf,16384)\n"
	"      --no-inline        leave out inlined functions, which is faster\n"
	"\n" CONNECTION_HELP "\n"
	"General:\n"
	"  -q, --quiet            print only warnings and errors\n"
	"  -V, --version          print the version and exit\n"
	"  -?, --help             print this help and exit\n"
	"\n"
	"The exit status is 0 for success, 1 if anything failed, and 2 for a\n"
	"wrong command line.  record passes on the status of a failed COMMAND.\n";

typedef struct Command
{
	const char *name;
	int (*run)(const Options *options);
	const char *operand;
	int foreign_options[8]; /* those of other commands; 0 ends them */
} Command;

#define RECORDING_OPTIONS 'e', 'F', OPTION_CALL_GRAPH, OPTION_NO_INLINE

static const Command commands[] = {
	{"load", load_command, "a file", {'o', OPTION_DRAWING, RECORDING_OPTIONS}},
	{"record", record_command, "a command to run", {0}},
	{"export", export_command, "a query", {'t', OPTION_TAG, RECORDING_OPTIONS}},
};

static void __attribute__((noreturn)) exit_with_usage(void)
{
	pg_log_error_hint("Try \"pgprofile --help\" for more information.");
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

static void __attribute__((noreturn)) print_and_exit(const char *text)
{
	if (fputs(text, stdout) == EOF || fflush(stdout) != 0)
		pg_fatal("could not write to standard output: %m");
	exit(EXIT_SUCCESS);
}

static void
add_setting(Settings *settings, const char *kind, Setting setting)
{
	for (int i = 0; i < settings->count; i++)
	{
		if (strcmp(settings->items[i].name, setting.name) == 0)
			usage_error("%s \"%s\" is given twice", kind, setting.name);
	}
	settings->items =
		pg_realloc(settings->items, (settings->count + 1) * sizeof(Setting));
	settings->items[settings->count++] = setting;
}

static Setting
split_tag(const char *text)
{
	const char *equals = strchr(text, '=');

	if (equals == NULL || equals == text)
		usage_error("tag \"%s\" is not of the form KEY=VALUE", text);
	return (Setting){pnstrdup(text, equals - text), equals + 1};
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
			print_and_exit(help);
		case 't':
			options->table = value;
			break;
		case OPTION_TAG:
			add_setting(&options->tags, "tag", split_tag(value));
			break;
		case OPTION_FORMAT:
			options->format = value;
			break;
		case 'o':
			options->output = value;
			break;
		case OPTION_DRAWING:
			add_setting(&options->drawing, "option",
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
		default:
			set_connection_option(&options->connection, option->val, value);
	}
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
		int index = 0;
		int code;

		/* getopt_long() cannot tell this letter from its own complaint. */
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
		while (long_options[index].val != code)
			index++;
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
		usage_error("a command is needed: load, record or export");
	for (size_t i = 0; i < lengthof(commands); i++)
	{
		if (strcmp(name, commands[i].name) == 0)
			return &commands[i];
	}
	usage_error("unknown command \"%s\": use load, record or export", name);
}

static void
refuse_foreign_options(const Command *command, const bool *given)
{
	for (const int *code = command->foreign_options; *code; code++)
	{
		for (size_t i = 0; i < lengthof(long_options); i++)
		{
			if (given[i] && long_options[i].val == *code)
				usage_error("%s has no option --%s", command->name,
							long_options[i].name);
		}
	}
}

/* The server has options of its own, and handles signals in its own way. */
static int
serve(int argc, char **argv)
{
#ifdef HAVE_SERVE
	argv[1] = argv[0];
	return serve_main(argc - 1, argv + 1);
#else
	pg_log_error("this pgprofile was built without the command serve");
	pg_log_error_hint("Build it again with the development files of "
					  "libmicrohttpd, jansson, brotli and libcurl installed.");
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
							  .table = "profiles",
							  .event = "cpu-clock",
							  .frequency = "997",
							  .call_graph = "dwarf,16384"};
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
	if (words[1] == NULL)
		usage_error("%s needs %s", command->name, command->operand);
	options.operands = words + 1;

	handle_signals();
	return command->run(&options);
}
