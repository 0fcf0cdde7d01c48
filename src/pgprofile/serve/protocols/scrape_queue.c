/*
 * scrape_queue.c
 *		Holds scraped profiles until they are stored.
 */
#include "pgprofile/serve/protocols/scrape_queue.h"

#include <stdatomic.h>

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/counters.h"
#include "pgprofile/serve/delivery/workers.h"
#include "pgprofile/serve/queue.h"
#include "pgprofile/serve/threads.h"

#define STORING_THREADS 4

/* The allowance is this many times --max-size. */
#define LARGEST_PROFILES_HELD 8

/* What a profile takes besides its file, so that small ones count too. */
#define OVERHEAD_BYTES 2048

static atomic_llong held_bytes;

static Queue queue = QUEUE_INITIALIZER;

Scraped *
scraped_create(const Target *target, const char *kind)
{
	Scraped *scraped = pg_malloc(sizeof(Scraped));

	*scraped = (Scraped){target_copy(target), kind, wall_time()};
	initStringInfo(&scraped->file);
	return scraped;
}

/* An empty profile is not charged for: each target has at most one. */
static int64
charge_for(int64 length)
{
	return length > 0 ? length + OVERHEAD_BYTES : 0;
}

bool
scraped_append(Scraped *scraped, Str more)
{
	int64 length = scraped->file.len + (int64) more.len;
	int64 charge = charge_for(length) - charge_for(scraped->file.len);

	if (length > config.max_bytes)
		scraped->fault = "it exceeds --max-size";
	else if (held_bytes + charge > LARGEST_PROFILES_HELD * config.max_bytes)
		scraped->fault = "too many profiles are waiting to be stored";
	else
	{
		held_bytes += charge;
		append_str(&scraped->file, more);
	}
	return scraped->fault == NULL;
}

void
scraped_free(Scraped *scraped)
{
	held_bytes -= charge_for(scraped->file.len);
	target_free(&scraped->target);
	pfree(scraped->file.data);
	pfree(scraped);
}

static bool
fill_batch(void *argument, Batch *batch, Refusal *refusal)
{
	Scraped *scraped = argument;
	Part part = {.format = "pprof",
				 .service = scraped->target.service,
				 .kind = scraped->kind,
				 .at = scraped->at,
				 .tags = scraped->target.tags,
				 .snapshots = SNAPSHOTS_OF_TARGET};

	return batch_add_file(batch, str_of_buffer(&scraped->file), &part.file,
						  refusal) &&
		   batch_add_part(batch, &part, refusal);
}

static bool
store(Scraped *scraped, Refusal *refusal)
{
	Batch batch;
	bool is_stored = submit_batch(fill_batch, scraped, &batch, refusal);

	batch_free(&batch);
	return is_stored;
}

static void *
store_queued(void *unused)
{
	Refusal refusal;
	Scraped *scraped;
	bool gives_up = false;

	while ((scraped = queue_take(&queue)) != NULL)
	{
		if (gives_up || !store(scraped, &refusal))
		{
			counter_add(COUNT_DROPPED, 1);
			log_sparingly("dropped the %s profile of %s: %s", scraped->kind,
						  scraped->target.address, refusal.message);

			/* Waiting for the database again for each would delay the exit. */
			gives_up =
				is_stopping() && refusal.status == MHD_HTTP_SERVICE_UNAVAILABLE;
		}
		scraped_free(scraped);
	}
	return NULL;
}

void
scrape_queue_start(void)
{
	for (int i = 0; i < STORING_THREADS; i++)
		start_thread(store_queued, NULL);
}

void
scrape_queue_add(Scraped *scraped)
{
	queue_add(&queue, scraped);
}

void
scrape_queue_close(void)
{
	queue_close(&queue);
}
