/*
 * alerts.c
 *		Sends the watch's findings to Alertmanager and to webhooks.
 */
#include "pgprofile/serve/alerts/alerts.h"

#include "pgprofile/serve/alerts/receiver.h"
#include "pgprofile/serve/config.h"
#include "pgprofile/serve/counters.h"
#include "pgprofile/serve/delivery/delivery.h"
#include "pgprofile/serve/delivery/session.h"
#include "pgprofile/serve/threads.h"

#define POLL_SECONDS 5
#define QUERY_SECONDS 30
#define LONGEST_PAUSE_SECONDS 30

/* Alertmanager forgets its alerts when it restarts. */
#define REPEAT_SECONDS 60

typedef struct Channel
{
	struct Channel *next;
	Receiver receiver;
	double repeat_at; /* the steady_time() at which to send all alerts again */
	double retry_at;
	double backoff; /* seconds, doubled by each failure */
	Refusal logged; /* the last failure, or zeros after a success */
} Channel;

static Channel *channels;
static char *public_url;

static void
add_channels(ReceiverType type, const SimpleStringList *values)
{
	for (SimpleStringListCell *c = values->head; c; c = c->next)
	{
		Channel *channel = pg_malloc(sizeof(Channel));

		*channel = (Channel){channels, receiver_create(type, c->val)};
		channels = channel;
	}
}

void
alerts_prepare(void)
{
	add_channels(RECEIVER_WEBHOOK, &config.webhooks);
	add_channels(RECEIVER_ALERTMANAGER, &config.alertmanagers);
	if (config.public_url)
		public_url = read_public_url(config.public_url);
}

/* So many seconds, or fewer if the watch runs more often. */
static int
interval_of(int seconds)
{
	return config.maintain_seconds > 0 ? Min(config.maintain_seconds, seconds)
									   : seconds;
}

/* One attempt to send a receiver its next message. */
typedef struct Attempt
{
	Database *db;
	Channel *channel;
	Refusal refusal;
} Attempt;

/* It waits even while we stop, so that a message that was sent is recorded. */
static bool
command(Attempt *a, const char *sql)
{
	return session_command(
		a->db, &(Statement){sql, .patience = {QUERY_SECONDS}}, &a->refusal);
}

/* $1 is the store, $2 the receiver, and $3 the argument unless that is NULL. */
static PGresult *
call(Attempt *a, const char *function, const char *argument)
{
	const char *values[] = {config.store, a->channel->receiver.name, argument};

	return session_call(a->db, "SELECT", function,
						(Parameters){argument ? 3 : 2, values},
						patience_until_stop(QUERY_SECONDS), &a->refusal);
}

/* The same for a function that returns a boolean. */
static bool
ask(Attempt *a, const char *function, bool *answer)
{
	PGresult *result = call(a, function, NULL);

	if (result == NULL)
		return false;
	*answer = *PQgetvalue(result, 0, 0) == 't';
	PQclear(result);
	return true;
}

/* Marks the message as unsent, and makes all servers wait so many seconds. */
static void
postpone(Attempt *a, int seconds)
{
	char *text = psprintf("%d", seconds);

	if (command(a, "ROLLBACK TO unsent"))
	{
		PQclear(
			call(a, "profile_store_pause_receiver($1::text, $2::text, $3::int)",
				 text));
		command(a, "COMMIT");
	}
	pfree(text);
}

/* Any refusal is tried again: even a 404 may be an outage of a proxy. */
static bool
post(Attempt *a, const char *body)
{
	SimpleStringList headers = {0};
	PostOutcome outcome;

	simple_string_list_append(&headers, "Content-Type: application/json");
	outcome =
		outgoing_post(a->channel->receiver.outgoing, &headers, str_of(body));
	simple_string_list_destroy(&headers);
	if (outcome.status / 100 == MHD_HTTP_OK / 100)
	{
		counter_add(COUNT_NOTIFICATIONS, 1);
		return true;
	}
	if (outcome.retry_after > 0)
		postpone(a, outcome.retry_after);
	else if (outcome.status == MHD_HTTP_TOO_MANY_REQUESTS)
		postpone(a, LONGEST_PAUSE_SECONDS);
	return refuse(&a->refusal, MHD_HTTP_BAD_GATEWAY, "%s", outcome.text);
}

static const char *
message_function(ReceiverType type, bool repeats)
{
	if (type == RECEIVER_WEBHOOK)
		return "profile_store_next_message($1::text, $2::text, $3::text)";
	if (!repeats)
		return "profile_store_next_alerts($1::text, $2::text, $3::text, false)";
	return "profile_store_next_alerts($1::text, $2::text, $3::text, true)";
}

static bool
send_next(Attempt *a)
{
	Channel *channel = a->channel;
	bool repeats = steady_time() >= channel->repeat_at;
	PGresult *message;
	bool succeeds;

	if (!command(a, "SAVEPOINT unsent"))
		return false;
	message =
		call(a, message_function(channel->receiver.type, repeats), public_url);
	succeeds = message && (PQgetisnull(message, 0, 0) ||
						   post(a, PQgetvalue(message, 0, 0)));
	PQclear(message);
	if (succeeds && repeats)
		channel->repeat_at = steady_time() + interval_of(REPEAT_SECONDS);
	return succeeds;
}

/* After a failure, the transaction may still be open. */
static bool
attempt(Attempt *a)
{
	bool is_added;
	bool has_turn;

	if (!session_connect(a->db, &a->refusal) ||
		!ask(a, "profile_store_add_receiver($1::text, $2::text)", &is_added))
		return false;
	if (!is_added)
		return true;
	return command(a, "BEGIN ISOLATION LEVEL READ COMMITTED") &&
		   ask(a, "profile_store_take_receiver($1::text, $2::text)",
			   &has_turn) &&
		   (!has_turn || send_next(a)) && command(a, "COMMIT");
}

/* A failure is logged once, for as long as its cause stays the same. */
static void
note_failure(Channel *channel, const Refusal *refusal)
{
	counter_add(COUNT_NOTIFICATION_FAILURES, 1);
	channel->backoff = Min(Max(2 * channel->backoff, 1), LONGEST_PAUSE_SECONDS);
	channel->retry_at = steady_time() + channel->backoff;
	if (strcmp(refusal->message, channel->logged.message) != 0)
		log_sparingly("could not send findings to %s, and will try again: %s",
					  channel->receiver.name, refusal->message);
	channel->logged = *refusal;
}

static void
serve_channel(Database *db, Channel *channel)
{
	Attempt a = {db, channel};

	if (attempt(&a))
	{
		channel->backoff = 0;
		channel->logged = (Refusal){0};
		return;
	}
	if (!is_stopping())
		note_failure(channel, &a.refusal);

	/* Closing rolls back. */
	if (PQtransactionStatus(db->conn) != PQTRANS_IDLE)
		database_close(db);
}

static void *
send_findings(void *unused)
{
	/* If we hang during a post, another server gets the receiver's turn. */
	char *settings =
		psprintf("SET statement_timeout = '%ds'; "
				 "SET idle_in_transaction_session_timeout = '%ds'",
				 QUERY_SECONDS, config.timeout_seconds + QUERY_SECONDS);
	Database *db = session_create(SESSION_WRITES, settings);

	while (await_store())
	{
		for (Channel *c = channels; c && !is_stopping(); c = c->next)
		{
			if (steady_time() >= c->retry_at)
				serve_channel(db, c);
		}
		if (!sleep_unless_stopping(interval_of(POLL_SECONDS)))
			break;
	}
	for (Channel *c = channels; c; c = c->next)
		outgoing_destroy(c->receiver.outgoing);
	session_destroy(db);
	pfree(settings);
	return NULL;
}

void
alerts_start(const char *own_url)
{
	if (channels == NULL)
		return;
	if (public_url == NULL)
	{
		public_url = psprintf("%s/", own_url);
		log_message(PG_LOG_INFO, "without --public-url, links begin with %s",
					public_url);
	}
	start_thread(send_findings, NULL);
}
