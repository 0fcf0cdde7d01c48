/*
 * serve.c
 *		Starts and stops the parts of pgprofile serve.
 */
#include "pgprofile/serve/serve.h"

#include <signal.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/limits.h"
#include "pgprofile/serve/alerts/alerts.h"
#include "pgprofile/serve/config.h"
#include "pgprofile/serve/delivery/workers.h"
#include "pgprofile/serve/daemon.h"
#include "pgprofile/serve/delivery/delivery.h"
#include "pgprofile/serve/delivery/fetching.h"
#include "pgprofile/serve/delivery/forward.h"
#include "pgprofile/serve/delivery/maintenance.h"
#include "pgprofile/serve/explorer/reading.h"
#include "pgprofile/serve/explorer/source_links.h"
#include "pgprofile/serve/http/auth.h"
#include "pgprofile/serve/protocols/scrape.h"
#include "pgprofile/serve/threads.h"

/* Reuse the memory of ordinary requests, and give back that of large ones. */
static void
tune_malloc(void)
{
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, MEGABYTE);
	mallopt(M_TRIM_THRESHOLD, 2 * MEGABYTE);
#endif
}

static void
await_end(const sigset_t *signals)
{
	int received;

	while (sigwait(signals, &received) == 0 && received == SIGHUP)
	{
		if (config.tokens && auth_load_tokens())
			log_message(PG_LOG_INFO, "read the tokens again");
	}
}

int
serve_command(int argc, char **argv)
{
	sigset_t signals;

	set_help_command("pgprofile serve --help");
	config_read(argc, argv);
	tune_malloc();
	if (config.tokens && !auth_load_tokens())
		return EXIT_FAILURE;
	if (!config.tokens && !config.no_auth)
		auth_create_key();
	scrape_prepare();
	forward_prepare();
	alerts_prepare();
	source_links_check();
	daemon_bind();
	session_ask_password();

	/* Threads inherit this, so that only await_end() sees these signals. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	(void) signal(SIGPIPE, SIG_IGN);
	(void) signal(SIGXFSZ, SIG_IGN);

	delivery_start();
	maintenance_start();
	fetching_start();
	forward_start();
	workers_start();
	reading_start();
	daemon_start();
	scrape_start();
	alerts_start(daemon_url());
	await_end(&signals);

	begin_stopping();
	log_message(PG_LOG_INFO, "stopping");
	daemon_stop();
	join_threads();
	reading_stop();
	workers_stop();
	delivery_stop();
	return EXIT_SUCCESS;
}
