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
#include "pgprofile/serve/delivery/delivery.h"
#include "pgprofile/serve/delivery/parcel.h"
#include "pgprofile/serve/delivery/rate_limits.h"
#include "pgprofile/serve/delivery/sentry_items.h"
#include "pgprofile/serve/delivery/upstream.h"
#include "pgprofile/serve/threads.h"

/* An outbox's directory is named so, with a hash of its service after it. */
#define PREFIX "forward-"

/* What all outboxes hold together.  The database's spool keeps its own size. */
#define OUTBOXES_BYTES (config.spool_bytes / 4)

#define IDLE_SECONDS 0.1
#define FIRST_PAUSE_SECONDS 0.5
#define LONGEST_PAUSE_SECONDS 30

/* An envelope that causes so many internal errors must not block the rest. */
#define MAX_INTERNAL_ERRORS 6

typedef struct Outbox
{
	struct Outbox *next;
	char *directory;
	Spool *spool;

	/* NULL if an earlier run left the directory, and nothing forwards it now.
	 */
	char *service;
	Upstream upstream;

	/* The rest is the thread's. */
	RateLimits *limits;
	double pause;		 /* before the next attempt; 0 after a success */
	int retry_after;	 /* a longer one that the upstream has asked for */
	int internal_errors; /* of the oldest envelope */
} Outbox;

static Outbox *outboxes;

static Outbox *
add_outbox(char *directory)
{
	Outbox *outbox = pg_malloc(sizeof(Outbox));

	*outbox = (Outbox){outboxes, directory, .limits = rate_limits_create()};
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
			!is_text((Bytes){service, length}) || c->val[length] != '=' ||
			!upstream_init(&outbox->upstream, c->val + length + 1))
			usage_error("--forward needs SERVICE=DSN, such as "
						"shop=https://KEY@sentry.example.com/42");
	}
}

bool
is_forwarded(const char *service)
{
	return outbox_of(service) != NULL;
}

bool
forward_items(const Request *request, const char *service,
			  const json_t *envelope_header, Bytes items)
{
	StringInfoData file;
	Refusal refusal;
	bool is_written;

	initStringInfo(&file);
	parcel_encode(request, service, envelope_header, items, &file);
	is_written =
		spool_write(outbox_of(service)->spool, bytes_in(&file), &refusal);
	pfree(file.data);
	if (!is_written)
	{
		count(COUNT_FORWARD_OVERFLOWS, 1);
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

/* One attempt to forward a file. */
typedef struct Attempt
{
	Outbox *outbox;
	const char *name;
	Parcel parcel;
	json_t *envelope_header;

	StringInfoData sent; /* the items that go to the upstream */
	int sent_count;
	Batch kept; /* and those that go to other_items */
	Refusal refusal;
} Attempt;

/*
 * Whether a limit stops the whole envelope.  Sentry drops the attachments and
 * the profile of an event that it drops.
 */
static bool
is_event_limited(Attempt *a)
{
	bool is_limited = false;
	Items items;

	if (items_open(&items, a->parcel.envelope, &a->refusal))
		while (!is_limited && items_next(&items))
			is_limited = (strcmp(items.type, "event") == 0 ||
						  strcmp(items.type, "transaction") == 0 ||
						  strcmp(items.type, "feedback") == 0) &&
						 rate_limits_forbid(a->outbox->limits, items.type);
	items_close(&items);
	return is_limited;
}

/* Divides the items, anew, between those to send and those to keep. */
static bool
divide(Attempt *a, bool keeps_all)
{
	Items items;
	bool is_read = items_open(&items, a->parcel.envelope, &a->refusal);

	json_decref(a->envelope_header);
	a->envelope_header = json_incref(items.envelope_header);
	resetStringInfo(&a->sent);
	a->sent_count = 0;
	batch_free(&a->kept);
	batch_init(&a->kept, a->parcel.received);

	/* The request has been accepted, so today's --max-size does not apply. */
	a->kept.room = PG_INT64_MAX;

	/* If we are killed and keep this file again, the store knows the repeat. */
	batch_add_mark(&a->kept, (Bytes){a->name, strlen(a->name)}, &a->refusal);
	while (is_read && items_next(&items))
	{
		if (keeps_all || rate_limits_forbid(a->outbox->limits, items.type))
			is_read =
				items_keep(&items, a->parcel.service, &a->kept, &a->refusal);
		else
		{
			items_copy(&items, &a->sent);
			a->sent_count++;
		}
	}
	return items_close(&items) && is_read;
}

/* Returns false if the file must be tried again, or is damaged. */
static bool
post(Attempt *a)
{
	Outbox *outbox = a->outbox;
	Outcome outcome =
		upstream_post(&outbox->upstream, a->envelope_header, bytes_in(&a->sent),
					  a->parcel.sender, wall_time() - a->parcel.received);

	rate_limits_update(outbox->limits, outbox->upstream.outgoing, &outcome);
	if (outcome.status / 100 == MHD_HTTP_OK / 100)
	{
		count(COUNT_FORWARDED, a->sent_count);
		return true;
	}
	outbox->internal_errors += outcome.status == MHD_HTTP_INTERNAL_SERVER_ERROR;
	if (outcome_is_temporary(&outcome) &&
		outbox->internal_errors < MAX_INTERNAL_ERRORS)
	{
		count(COUNT_FORWARD_FAILURES, 1);
		outbox->retry_after = outcome.retry_after;
		return refuse(&a->refusal, MHD_HTTP_SERVICE_UNAVAILABLE, "%s",
					  outcome.text);
	}
	log_sparingly("items of \"%s\" go to other_items, because Sentry refused "
				  "them with %s",
				  outbox->service, outcome.text);
	count(outcome.status == MHD_HTTP_TOO_MANY_REQUESTS ? COUNT_FORWARD_LIMITED
													   : COUNT_FORWARD_REFUSED,
		  a->sent_count);
	return divide(a, true);
}

static bool
dispatch(Attempt *a)
{
	bool is_orphan = a->outbox->service == NULL;
	int limited;

	if (!divide(a, is_orphan || is_event_limited(a)))
		return false;
	limited = is_orphan ? 0 : a->kept.part_count;

	/* Otherwise each attempt to keep some items would send the others again. */
	if (a->kept.part_count > 0 && delivery_spool_usage().is_full)
		return refuse(&a->refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
					  "the spool is full");
	if (a->sent_count > 0 && !post(a))
		return false;
	count(COUNT_FORWARD_LIMITED, limited);
	return batch_is_empty(&a->kept) || deliver_later(&a->kept, &a->refusal);
}

/* Returns whether to go on to the next file of the outbox. */
static bool
forward_file(const char *name, void *argument)
{
	Outbox *outbox = argument;
	Attempt a = {outbox, name};
	StringInfoData file;
	bool is_done = false;

	if (is_stopping())
		return false;
	initStringInfo(&file);
	initStringInfo(&a.sent);
	batch_init(&a.kept, 0);
	if (spool_read(outbox->spool, name, &file, &a.refusal))
	{
		is_done = parcel_decode(&a.parcel, bytes_in(&file), &a.refusal) &&
				  dispatch(&a);
		parcel_free(&a.parcel);
	}
	json_decref(a.envelope_header);
	batch_free(&a.kept);
	pfree(a.sent.data);
	pfree(file.data);

	if (is_done)
		spool_remove(outbox->spool, name);
	else if (a.refusal.status != MHD_HTTP_SERVICE_UNAVAILABLE)
		spool_set_aside(outbox->spool, name, a.refusal.message);
	else
	{
		if (!is_stopping())
			log_sparingly("could not forward items of \"%s\", and will try "
						  "again: %s",
						  outbox->service ? outbox->service : outbox->directory,
						  a.refusal.message);
		return false;
	}
	outbox->pause = 0;
	outbox->internal_errors = 0;
	return true;
}

static void *
empty_outbox(void *argument)
{
	Outbox *outbox = argument;

	do
	{
		outbox->retry_after = 0;
		if (spool_usage(outbox->spool).files > 0 &&
			!spool_visit(outbox->spool, forward_file, outbox))
			outbox->pause = Min(Max(2 * outbox->pause, FIRST_PAUSE_SECONDS),
								LONGEST_PAUSE_SECONDS);
	} while (rest(Max(Max(outbox->pause, outbox->retry_after), IDLE_SECONDS)));

	if (outbox->service)
		outgoing_destroy(outbox->upstream.outgoing);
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

		outbox->spool =
			spool_open(path, "envelope", OUTBOXES_BYTES / Max(shares, 1));
		pfree(path);
		if (outbox->service || spool_usage(outbox->spool).files > 0)
			start_thread(empty_outbox, outbox);
	}
}
