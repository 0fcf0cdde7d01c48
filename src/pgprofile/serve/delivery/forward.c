/*
 * forward.c
 *		Sends on to Sentry the items that are not profiles.
 */
#include "pgprofile/serve/delivery/forward.h"

#include <dirent.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/counters.h"
#include "pgprofile/serve/delivery/batch.h"
#include "pgprofile/serve/delivery/errand.h"
#include "pgprofile/serve/delivery/letter.h"
#include "pgprofile/serve/threads.h"

/* An outbox's directory has this prefix, and then a hash of its service. */
#define PREFIX "forward-"

/* What all outboxes hold together.  The database's spool keeps its own size. */
#define OUTBOXES_BYTES (config.spool_bytes / 4)

#define IDLE_SECONDS 0.1
#define FIRST_PAUSE_SECONDS 0.5
#define LONGEST_PAUSE_SECONDS 30

/* When more files than this wait, so many errands run at once. */
#define BACKLOG_FILES 16
#define MAX_ERRANDS 16

typedef struct Outbox
{
	struct Outbox *next;
	char *directory;
	Spool *spool;

	/*
	 * NULL if an earlier run left the directory, and nothing forwards it now.
	 */
	char *service;
	Upstream upstream;

	/* The rest is the thread's. */
	Errand errands[MAX_ERRANDS];
	int errand_count; /* of those that have a file */
	bool is_well;	  /* the last errands were all done */
	double backoff;	  /* seconds, doubled by each failure */
	double pause;	  /* that, or more if the upstream has asked for it */
} Outbox;

static Outbox *outboxes;

static Outbox *
add_outbox(char *directory)
{
	Outbox *outbox = pg_malloc(sizeof(Outbox));

	*outbox = (Outbox){outboxes, directory};
	return outboxes = outbox;
}

static Outbox *
outbox_of(const char *service)
{
	Outbox *outbox = outboxes;

	while (outbox &&
		   !(outbox->service && strcmp(outbox->service, service) == 0))
		outbox = outbox->next;
	return outbox;
}

/* No message quotes the option, since it holds a key. */
void
forward_prepare(void)
{
	for (SimpleStringListCell *c = config.forwards.head; c; c = c->next)
	{
		size_t length = strcspn(c->val, "=");
		char *service = pnstrdup(c->val, length);
		Outbox *outbox;

		if (outbox_of(service))
			usage_error("--forward names a service twice");
		outbox = add_outbox(
			psprintf(PREFIX "%016llx",
					 (unsigned long long) XXH3_64bits(service, length)));
		outbox->service = service;
		if (length == 0 || length > MAX_SERVICE_BYTES ||
			!is_text((Str){service, length}) || c->val[length] != '=' ||
			!upstream_init(&outbox->upstream, c->val + length + 1))
			usage_error("--forward needs SERVICE=DSN, such as "
						"shop=https://KEY@sentry.example.com/42");
		for (int i = 0; i < MAX_ERRANDS; i++)
		{
			outbox->errands[i].upstream = &outbox->upstream;
			outbox->errands[i].outgoing =
				outgoing_create(outbox->upstream.endpoint, config.proxy);
		}
	}
}

bool
is_forwarded(const char *service)
{
	return outbox_of(service) != NULL;
}

bool
forward_items(const Request *request, const char *service,
			  const json_t *envelope_header, Str items)
{
	StringInfoData file;
	Refusal refusal;
	bool is_written;

	initStringInfo(&file);
	letter_encode(request, service, envelope_header, items, &file);
	is_written =
		spool_write(outbox_of(service)->spool, str_of_buffer(&file), &refusal);
	pfree(file.data);
	if (!is_written)
	{
		counter_add(COUNT_FORWARD_OVERFLOWS, 1);
		log_sparingly("items of \"%s\" go to other_items, because their outbox "
					  "cannot take them: %s",
					  service, refusal.message);
	}
	return is_written;
}

int64
forward_backlog(void)
{
	int64 files = 0;

	for (Outbox *outbox = outboxes; outbox; outbox = outbox->next)
		files += spool_usage(outbox->spool).files;
	return files;
}

/* Sends the files that have been gathered.  Returns whether all are done. */
static bool
run_errands(Outbox *outbox)
{
	pthread_t threads[MAX_ERRANDS];
	int count = outbox->errand_count;
	bool has_failed = false;
	bool are_done = true;
	int retry_after = 0;

	for (int i = 0; i < count; i++)
		outbox->errands[i].is_alone = count == 1;
	for (int i = 1; i < count; i++)
		threads[i] = create_thread(errand_run, &outbox->errands[i]);
	errand_run(&outbox->errands[0]);
	for (int i = 0; i < count; i++)
	{
		Errand *errand = &outbox->errands[i];

		if (i > 0)
			pthread_join(threads[i], NULL);
		are_done &= errand->result == ERRAND_DONE;
		has_failed |= errand->result == ERRAND_FAILED;
		retry_after = Max(retry_after, errand->retry_after);
		pfree(errand->name);
	}

	outbox->errand_count = 0;
	outbox->is_well = are_done;
	outbox->backoff = has_failed
						  ? Min(Max(2 * outbox->backoff, FIRST_PAUSE_SECONDS),
								LONGEST_PAUSE_SECONDS)
						  : 0;
	outbox->pause = Max(outbox->backoff, retry_after);
	return are_done;
}

/*
 * One envelope at a time keeps their order, and is all that an upstream in
 * trouble gets.  But then the round trip limits the rate, so a backlog is sent
 * several at a time.
 */
static bool
gather_file(const char *name, void *argument)
{
	Outbox *outbox = argument;

	if (is_stopping())
		return false;
	outbox->errands[outbox->errand_count++].name = pstrdup(name);
	if (outbox->is_well && outbox->errand_count < MAX_ERRANDS &&
		spool_usage(outbox->spool).files > BACKLOG_FILES)
		return true;
	return run_errands(outbox);
}

static void *
empty_outbox(void *argument)
{
	Outbox *outbox = argument;

	do
	{
		spool_check(outbox->spool);
		if (spool_usage(outbox->spool).files > 0)
			spool_visit(outbox->spool, gather_file, outbox);
		if (outbox->errand_count > 0)
			run_errands(outbox);
	} while (sleep_unless_stopping(Max(outbox->pause, IDLE_SECONDS)));

	for (int i = 0; outbox->service && i < MAX_ERRANDS; i++)
		outgoing_destroy(outbox->errands[i].outgoing);
	return NULL;
}

/* Adds the outboxes of services that were forwarded in an earlier run. */
static void
add_orphans(void)
{
	DIR *listing = opendir(config.spool);
	struct dirent *entry;

	if (listing == NULL)
		pg_fatal("could not list the spool \"%s\": %m", config.spool);
	while ((entry = readdir(listing)) != NULL)
	{
		bool is_orphan = strncmp(entry->d_name, PREFIX, strlen(PREFIX)) == 0;

		for (Outbox *outbox = outboxes; outbox; outbox = outbox->next)
			is_orphan &= strcmp(outbox->directory, entry->d_name) != 0;
		if (is_orphan)
			add_outbox(pg_strdup(entry->d_name));
	}
	closedir(listing);
}

void
forward_start(void)
{
	int shares = 0;

	for (Outbox *outbox = outboxes; outbox; outbox = outbox->next)
		shares++;
	if (config.spool)
		add_orphans();
	for (Outbox *outbox = outboxes; outbox; outbox = outbox->next)
	{
		char *path = psprintf("%s/%s", config.spool, outbox->directory);
		RateLimits *limits = rate_limits_create();

		outbox->spool =
			spool_open(path, "envelope", OUTBOXES_BYTES / Max(shares, 1));
		pfree(path);
		for (int i = 0; i < MAX_ERRANDS; i++)
		{
			outbox->errands[i].spool = outbox->spool;
			outbox->errands[i].limits = limits;
		}
		if (outbox->service || spool_usage(outbox->spool).files > 0)
			start_thread(empty_outbox, outbox);
	}
}
