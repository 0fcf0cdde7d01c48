/*
 * config.c
 *		The server's command line.
 */
#include "pgprofile/serve/config.h"

#include <limits.h>

#include "fe_utils/option_utils.h"

#include "base/limits.h"
#include "pgprofile/common/connection.h"

Config config = {
	.connection = CONNECTION_DEFAULTS,
	.spool_bytes = 1024 * MEGABYTE,
	.maintain_seconds = 60,
	.listen = "127.0.0.1:4040",
	.scrape_seconds = 15,
	.max_bytes = 16 * MEGABYTE,
	.max_envelope_bytes = 64 * MEGABYTE, /* Sentry takes profiles of 50 MB */
	.max_connections = 4096,
	.timeout_seconds = 30,
	.jobs = 4,
};

enum
{
	OPTION_HELP = 256,
	OPTION_STORE,
	OPTION_SPOOL,
	OPTION_SPOOL_SIZE,
	OPTION_MAINTAIN,
	OPTION_LISTEN,
	OPTION_TOKENS,
	OPTION_NO_AUTH,
	OPTION_ALLOW_HOST,
	OPTION_TLS_CERT,
	OPTION_TLS_KEY,
	OPTION_SCRAPE,
	OPTION_SCRAPE_FILE,
	OPTION_SCRAPE_INTERVAL,
	OPTION_SCRAPE_PROXY,
	OPTION_FORWARD,
	OPTION_PROXY,
	OPTION_ALERTMANAGER,
	OPTION_WEBHOOK,
	OPTION_PUBLIC_URL,
	OPTION_SOURCE_URL,
	OPTION_SOURCE_ROOT,
	OPTION_MAX_SIZE,
	OPTION_MAX_CONNECTIONS,
	OPTION_TIMEOUT,
};

static const struct option long_options[] = {
	CONNECTION_LONG_OPTIONS,
	{"quiet", no_argument, NULL, 'q'},
	{"help", no_argument, NULL, OPTION_HELP},
	{"store", required_argument, NULL, OPTION_STORE},
	{"spool", required_argument, NULL, OPTION_SPOOL},
	{"spool-size", required_argument, NULL, OPTION_SPOOL_SIZE},
	{"maintain-interval", required_argument, NULL, OPTION_MAINTAIN},
	{"listen", required_argument, NULL, OPTION_LISTEN},
	{"tokens", required_argument, NULL, OPTION_TOKENS},
	{"no-auth", no_argument, NULL, OPTION_NO_AUTH},
	{"allow-host", required_argument, NULL, OPTION_ALLOW_HOST},
	{"tls-cert", required_argument, NULL, OPTION_TLS_CERT},
	{"tls-key", required_argument, NULL, OPTION_TLS_KEY},
	{"scrape", required_argument, NULL, OPTION_SCRAPE},
	{"scrape-file", required_argument, NULL, OPTION_SCRAPE_FILE},
	{"scrape-interval", required_argument, NULL, OPTION_SCRAPE_INTERVAL},
	{"scrape-proxy", required_argument, NULL, OPTION_SCRAPE_PROXY},
	{"forward", required_argument, NULL, OPTION_FORWARD},
	{"proxy", required_argument, NULL, OPTION_PROXY},
	{"alertmanager", required_argument, NULL, OPTION_ALERTMANAGER},
	{"webhook", required_argument, NULL, OPTION_WEBHOOK},
	{"public-url", required_argument, NULL, OPTION_PUBLIC_URL},
	{"source-url", required_argument, NULL, OPTION_SOURCE_URL},
	{"source-root", required_argument, NULL, OPTION_SOURCE_ROOT},
	{"max-size", required_argument, NULL, OPTION_MAX_SIZE},
	{"max-connections", required_argument, NULL, OPTION_MAX_CONNECTIONS},
	{"timeout", required_argument, NULL, OPTION_TIMEOUT},
	{"jobs", required_argument, NULL, 'j'},
	{NULL, 0, NULL, 0},
};

static const char help[] =
	"pgprofile serve takes profiles from Sentry's, Pyroscope's and\n"
	"OpenTelemetry's agents, keeps them in a store, and shows them.\n"
	"\n"
	"Usage:\n"
	"  pgprofile serve --store=NAME [OPTION]...\n"
	"\n"
	"Storing:\n"
	"      --store=NAME       the store, created if missing\n"
	"      --spool=DIRECTORY  holds requests while the database is down\n"
	"      --spool-size=MB    maximum size of the spool (default: 1024)\n"
	"      --maintain-interval=SECONDS\n"
	"                         time between runs of maintenance and the watch;\n"
	"                         0 turns them off, and with them the store's\n"
	"                         upgrade (default: 60)\n"
	"\n"
	"Listening:\n"
	"      --listen=HOST:PORT address to listen on; port 0 picks a free one\n"
	"                         (default: 127.0.0.1:4040)\n"
	"      --tokens=FILE      lines \"write TOKEN [SERVICE]\" and\n"
	"                         \"read TOKEN [SERVICE]...\"; without it, "
	"reading\n"
	"                         needs the key in the address that is printed\n"
	"      --no-auth          need no token or key, even beyond loopback\n"
	"      --allow-host=NAME  on loopback, accept this Host header too\n"
	"      --tls-cert=FILE    use TLS, with this PEM certificate chain\n"
	"      --tls-key=FILE     its key, if that is in another file\n"
	"\n"
	"Scraping Go's net/http/pprof:\n"
	"      --scrape=SERVICE[{TAG=VALUE,...}]=URL\n"
	"                         a program to profile; may be repeated\n"
	"      --scrape-file=FILE targets in the JSON of Prometheus's file_sd,\n"
	"                         read again when it changes; may be repeated\n"
	"      --scrape-interval=SECONDS\n"
	"                         the length of each profile (default: 15)\n"
	"      --scrape-proxy=URL reach the targets through this proxy\n"
	"\n"
	"Sentry's errors, logs and other items, which are otherwise kept:\n"
	"      --forward=SERVICE=DSN\n"
	"                         send them on to Sentry; may be repeated\n"
	"      --proxy=URL        send them, and webhooks, through this proxy\n"
	"\n"
	"Regressions that the watch finds:\n"
	"      --alertmanager=URL send them to Alertmanager; may be repeated\n"
	"      --webhook=URL      and to a Slack-style webhook; may be repeated\n"
	"                         for either, @FILE reads the URL from a file\n"
	"      --public-url=URL   the explorer's address, for their links\n"
	"\n"
	"The explorer's links to source code; each may be repeated:\n"
	"      --source-url=[SERVICE=]PATTERN\n"
	"                         a URL with {file}, {line}, {release}, {version}\n"
	"                         and {service}\n"
	"      --source-root=[SERVICE=]DIRECTORY\n"
	"                         where the repository is deployed; * is any name\n"
	"\n"
	"Limits:\n"
	"      --max-size=MB      of a request, also decompressed (default: 16,\n"
	"                         and 64 for Sentry's)\n"
	"      --max-connections=N\n"
	"                         open at once (default: 4096)\n"
	"      --timeout=SECONDS  for a request to arrive (default: 30)\n"
	"  -j, --jobs=N           transactions at once (default: 4)\n"
	"\n" CONNECTION_HELP "\n"
	"General:\n"
	"  -q, --quiet            print only warnings and errors\n"
	"  -?, --help             print this help and exit\n";

static int
number(const char *option, int least, int most)
{
	int value;

	if (!option_parse_int(optarg, option, least, most, &value))
		exit_with_usage();
	return value;
}

static void
set_option(int code)
{
	switch (code)
	{
		case 'q':
			pg_logging_set_level(PG_LOG_WARNING);
			break;
		case OPTION_HELP:
			exit(fputs(help, stdout) == EOF ? EXIT_FAILURE : EXIT_SUCCESS);
		case OPTION_STORE:
			config.store = optarg;
			break;
		case OPTION_SPOOL:
			config.spool = optarg;
			break;
		case OPTION_SPOOL_SIZE:
			config.spool_bytes = number("--spool-size", 1, INT_MAX) * MEGABYTE;
			break;
		case OPTION_MAINTAIN:
			config.maintain_seconds = number("--maintain-interval", 0, 86400);
			break;
		case OPTION_LISTEN:
			config.listen = optarg;
			break;
		case OPTION_TOKENS:
			config.tokens = optarg;
			break;
		case OPTION_NO_AUTH:
			config.no_auth = true;
			break;
		case OPTION_ALLOW_HOST:
			simple_string_list_append(&config.allowed_hosts, optarg);
			break;
		case OPTION_TLS_CERT:
			config.tls_cert = optarg;
			break;
		case OPTION_TLS_KEY:
			config.tls_key = optarg;
			break;
		case OPTION_SCRAPE:
			simple_string_list_append(&config.scrapes, optarg);
			break;
		case OPTION_SCRAPE_FILE:
			simple_string_list_append(&config.scrape_files, optarg);
			break;
		case OPTION_SCRAPE_PROXY:
			config.scrape_proxy = optarg;
			break;
		case OPTION_SCRAPE_INTERVAL:
			config.scrape_seconds = number("--scrape-interval", 1, 3600);
			break;
		case OPTION_FORWARD:
			simple_string_list_append(&config.forwards, optarg);
			break;
		case OPTION_PROXY:
			config.proxy = optarg;
			break;
		case OPTION_ALERTMANAGER:
			simple_string_list_append(&config.alertmanagers, optarg);
			break;
		case OPTION_WEBHOOK:
			simple_string_list_append(&config.webhooks, optarg);
			break;
		case OPTION_PUBLIC_URL:
			config.public_url = optarg;
			break;
		case OPTION_SOURCE_URL:
			simple_string_list_append(&config.source_urls, optarg);
			break;
		case OPTION_SOURCE_ROOT:
			simple_string_list_append(&config.source_roots, optarg);
			break;
		case OPTION_MAX_SIZE:
			config.max_bytes = number("--max-size", 1, 256) * MEGABYTE;
			config.max_envelope_bytes = config.max_bytes;
			break;
		case OPTION_MAX_CONNECTIONS:
			config.max_connections = number("--max-connections", 1, 100000);
			break;
		case OPTION_TIMEOUT:
			config.timeout_seconds = number("--timeout", 1, 3600);
			break;
		case 'j':
			config.jobs = number("--jobs", 1, 256);
			break;
		default:
			if (!set_connection_option(&config.connection, code, optarg))
				exit_with_usage();
	}
}

void
config_read(int argc, char **argv)
{
	int code;

	/* getopt_long() would return '?' for this, as it does for an error. */
	if (argc > 1 && strcmp(argv[1], "-?") == 0)
		set_option(OPTION_HELP);
	while ((code = getopt_long(argc, argv, CONNECTION_SHORT_OPTIONS "qj:",
							   long_options, NULL)) != -1)
		set_option(code);

	if (optind < argc)
		usage_error("serve takes only options");
	if (config.store == NULL)
		usage_error("serve needs --store");
	if (config.tokens && config.no_auth)
		usage_error("--tokens and --no-auth exclude each other");
	if (config.forwards.head && config.spool == NULL)
		usage_error("--forward needs --spool, where items wait for Sentry");
	if (config.tls_key && !config.tls_cert)
		usage_error("--tls-key needs --tls-cert");
}
