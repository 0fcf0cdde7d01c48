/*
 * errand.c
 *		Forwards one file of an outbox, or keeps its items.
 */
#include "pgprofile/serve/delivery/errand.h"

#include "pgprofile/serve/counters.h"
#include "pgprofile/serve/delivery/delivery.h"
#include "pgprofile/serve/delivery/letter.h"
#include "pgprofile/serve/delivery/sentry_items.h"
#include "pgprofile/serve/threads.h"

/* A larger envelope is sent alone, which bounds an outbox's memory. */
#define MAX_SHARING_BYTES (INT64CONST(1024) * 1024)

/* An envelope that causes so many internal errors must not block the rest. */
#define MAX_INTERNAL_ERRORS 6

/* One attempt to forward a file. */
typedef struct Attempt
{
	Errand *errand;
	Letter letter;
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

	if (items_open(&items, a->letter.envelope, &a->refusal))
		while (!is_limited && items_next(&items))
			is_limited = (strcmp(items.type, "event") == 0 ||
						  strcmp(items.type, "transaction") == 0 ||
						  strcmp(items.type, "feedback") == 0) &&
						 rate_limits_forbid(a->errand->limits, items.type);
	items_close(&items);
	return is_limited;
}

/* Divides the items, anew, between those to send and those to keep. */
static bool
divide(Attempt *a, bool keeps_all)
{
	Items items;
	bool is_read = items_open(&items, a->letter.envelope, &a->refusal);

	json_decref(a->envelope_header);
	a->envelope_header = json_incref(items.envelope_header);
	resetStringInfo(&a->sent);
	a->sent_count = 0;
	batch_free(&a->kept);
	batch_init(&a->kept, a->letter.received);

	/* The request has been accepted, so today's --max-size does not apply. */
	a->kept.room = PG_INT64_MAX;

	/* If we are killed and keep this file again, the store knows the repeat. */
	batch_add_mark(&a->kept, str_of(a->errand->name), &a->refusal);
	while (is_read && items_next(&items))
	{
		if (keeps_all || rate_limits_forbid(a->errand->limits, items.type))
			is_read =
				items_keep(&items, a->letter.service, &a->kept, &a->refusal);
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
	Errand *errand = a->errand;
	PostOutcome outcome =
		upstream_post(errand->upstream, errand->outgoing, a->envelope_header,
					  str_of_buffer(&a->sent), a->letter.sender,
					  wall_time() - a->letter.received);

	rate_limits_update(errand->limits, errand->outgoing, &outcome);
	if (outcome.status / 100 == MHD_HTTP_OK / 100)
	{
		counter_add(COUNT_FORWARDED, a->sent_count);
		return true;
	}
	errand->internal_errors += outcome.status == MHD_HTTP_INTERNAL_SERVER_ERROR;
	if (outcome_is_temporary(&outcome) &&
		errand->internal_errors < MAX_INTERNAL_ERRORS)
	{
		counter_add(COUNT_FORWARD_FAILURES, 1);
		errand->retry_after = outcome.retry_after;
		return refuse(&a->refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
					  "%s, for \"%s\"", outcome.text, a->letter.service);
	}
	log_sparingly("items of \"%s\" go to other_items, because Sentry refused "
				  "them with %s",
				  a->letter.service, outcome.text);
	counter_add(outcome.status == MHD_HTTP_TOO_MANY_REQUESTS
					? COUNT_FORWARD_LIMITED
					: COUNT_FORWARD_REFUSED,
				a->sent_count);
	return divide(a, true);
}

static bool
dispatch(Attempt *a)
{
	bool is_orphan = a->errand->upstream == NULL;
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
	counter_add(COUNT_FORWARD_LIMITED, limited);
	return batch_is_empty(&a->kept) || deliver_later(&a->kept, &a->refusal);
}

static bool
try_file(Attempt *a)
{
	Errand *errand = a->errand;
	int64 room = errand->is_alone ? MAX_SPOOLED_BYTES : MAX_SHARING_BYTES;
	StringInfoData file;
	bool is_done = false;

	initStringInfo(&file);
	initStringInfo(&a->sent);
	batch_init(&a->kept, 0);
	if (spool_read(errand->spool, errand->name, &file, &a->refusal))
	{
		is_done = letter_decode(&a->letter, str_of_buffer(&file), room,
								&a->refusal) &&
				  dispatch(a);
		letter_free(&a->letter);
	}
	json_decref(a->envelope_header);
	batch_free(&a->kept);
	pfree(a->sent.data);
	pfree(file.data);
	return is_done;
}

void *
errand_run(void *argument)
{
	Errand *errand = argument;
	Attempt a = {errand};

	errand->result = ERRAND_DONE;
	errand->retry_after = 0;
	if (try_file(&a))
		spool_remove(errand->spool, errand->name);
	else if (a.refusal.status == MHD_HTTP_SERVICE_UNAVAILABLE)
	{
		errand->result = ERRAND_FAILED;
		if (!is_stopping())
			log_sparingly("could not forward %s, and will try again: %s",
						  errand->name, a.refusal.message);
	}
	else if (errand->is_alone)
		spool_set_aside(errand->spool, errand->name, a.refusal.message);
	else
		errand->result = ERRAND_DEFERRED;
	if (errand->result == ERRAND_DONE)
		errand->internal_errors = 0;
	return NULL;
}
