/*
 * config.h
 *		The server's command line.
 */
#ifndef PGPROFILE_SERVE_CONFIG_H
#define PGPROFILE_SERVE_CONFIG_H

#include "pgprofile/common/cli.h"

#include "fe_utils/simple_list.h"

/* A string that was not given, and has no default, is NULL. */
typedef struct Config
{
	ConnParams connection;
	const char *store;
	const char *spool;
	int64 spool_bytes;
	int maintain_seconds; /* 0 is never */

	const char *listen;
	const char *tokens;
	bool no_auth;
	SimpleStringList allowed_hosts;
	const char *tls_cert;
	const char *tls_key;

	SimpleStringList scrapes; /* each SERVICE{TAG=VALUE,...}=URL */
	SimpleStringList scrape_files;
	int scrape_seconds;
	const char *scrape_proxy;

	SimpleStringList forwards; /* each SERVICE=DSN */
	const char *proxy;

	SimpleStringList alertmanagers; /* each a URL or @FILE */
	SimpleStringList webhooks;		/* likewise */
	const char *public_url;

	SimpleStringList source_urls;  /* each [SERVICE=]PATTERN */
	SimpleStringList source_roots; /* each [SERVICE=]DIRECTORY */

	int64 max_bytes;		  /* of one request, as sent and decompressed */
	int64 max_envelope_bytes; /* the same, for one of Sentry's */
	int max_connections;
	int timeout_seconds;
	int jobs;
} Config;

/* Set before any thread starts, and constant from then on. */
extern Config config;

/* Exits if the command line is wrong, or asks for help. */
extern void config_read(int argc, char **argv);

#endif
