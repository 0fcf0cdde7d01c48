/*
 * sentry.c
 *		Sentry's POST /api/ID/envelope/.
 *
 * Profiles go into the batch, and so do the root spans of transactions.  Every
 * item that is not a profile, a transaction too, is also forwarded to Sentry or
 * else goes into the batch for other_items.
 */
#include "pgprofile/serve/protocols/protocol.h"

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/delivery/forward.h"
#include "pgprofile/serve/delivery/sentry_json.h"
#include "pgprofile/serve/protocols/sentry_profiles.h"
#include "pgprofile/serve/protocols/sentry_spans.h"

typedef struct Envelope
{
	const Request *request;
	Str text;
	const char *service;
	Batch *batch;
	Refusal *refusal;

	StringInfoData others; /* the items that are not profiles */
	int64 ruby_duration;   /* of a transaction from Ruby's SDK, or 0 */
} Envelope;

static bool
add_profile(Envelope *e, Str payload)
{
	Part part = {
		.reading = READ_SENTRY, .format = "sentry", .service = e->service};
	Str file = payload;
	StringInfoData weighed;
	Refusal ignored;
	bool is_added;

	initStringInfo(&weighed);
	if (e->ruby_duration > 0 &&
		weigh_vernier(payload, e->ruby_duration, &weighed))
		file = str_of_buffer(&weighed);

	/* The database refuses a damaged file, and then keeps the other items. */
	is_added = (batch_add_file(e->batch, file, &part.file, &ignored) ||
				batch_add_bytes(e->batch, file, &part.file, e->refusal)) &&
			   batch_add_part(e->batch, &part, e->refusal);
	pfree(weighed.data);
	return is_added;
}

static bool
add_root_spans(Envelope *e, const Items *items)
{
	bool is_transaction = strcmp(items->type, "transaction") == 0;
	const char *platform;
	bool is_added;
	json_t *json;

	if (!is_transaction && strcmp(items->type, "span") != 0)
		return true;
	json = sentry_load_object(items->item.payload);
	platform = json_string_value(json_object_get(json, "platform"));
	if (is_transaction && platform && strcmp(platform, "ruby") == 0)
		e->ruby_duration = transaction_duration(json);
	is_added = (is_transaction ? add_transaction : add_spans)(
		e->batch, e->service, json, e->refusal);
	json_decref(json);
	return is_added;
}

static bool
read_item(Envelope *e, const Items *items)
{
	if (is_sample_profile(items))
		return add_profile(e, items->item.payload);
	items_copy(items, &e->others);
	return add_root_spans(e, items);
}

/*
 * Profiles and spans have ids, and an event's id is among its items' headers.
 * Anything else, such as a count of sessions, can come twice without being a
 * repeat, so its time of arrival tells it apart.
 */
static bool
keep_others(Envelope *e)
{
	bool has_id = !batch_is_empty(e->batch);
	Items items;
	bool is_kept = items_open(&items, e->text, e->refusal);

	if (!has_id && items.event_id == NULL)
		is_kept = batch_add_mark(
			e->batch, (Str){(const char *) &e->batch->received, sizeof(int64)},
			e->refusal);
	while (is_kept && items_next(&items))
		is_kept = is_sample_profile(&items) ||
				  items_keep(&items, e->service, e->batch, e->refusal);
	return items_close(&items) && is_kept;
}

/*
 * Items are forwarded before the batch is delivered, so that errors reach
 * Sentry even if the database is away or refuses a profile.
 */
static bool
pass_others_on(Envelope *e, const json_t *header)
{
	return e->others.len == 0 ||
		   (is_forwarded(e->service) &&
			forward_items(e->request, e->service, header,
						  str_of_buffer(&e->others))) ||
		   keep_others(e);
}

static bool
read_envelope(Envelope *e)
{
	Items items;
	bool is_read = items_open(&items, e->text, e->refusal);

	if (items.event_id && strlen(items.event_id) < sizeof(e->batch->event_id))
		strlcpy(e->batch->event_id, items.event_id, sizeof(e->batch->event_id));
	initStringInfo(&e->others);
	while (is_read && items_next(&items))
		is_read = read_item(e, &items);
	is_read = is_read && !items.has_failed &&
			  pass_others_on(e, items.envelope_header);
	pfree(e->others.data);
	items_close(&items);
	return is_read;
}

/* The ID in [/prefix]/api/ID/envelope[/]. */
static char *
project_of(const char *path)
{
	const char *end = path + strlen(path) - 1;
	const char *start;

	for (end -= *end == '/'; end > path && *end != '/'; end--)
		continue;
	for (start = end; start > path && start[-1] != '/'; start--)
		continue;
	return pnstrdup(start, end - start);
}

static bool
read_request(const Request *request, Str body, Batch *batch, Refusal *refusal)
{
	char *project = project_of(request->path);
	Envelope e = {.request = request,
				  .text = body,
				  .service = request->service ? request->service : project,
				  .batch = batch,
				  .refusal = refusal};
	bool is_read = read_envelope(&e);

	pfree(project);
	return is_read;
}

/* With the option "tunnel", an SDK sends its key only in the header's DSN. */
static char *
find_token(Str start)
{
	const char *dsn = NULL;
	char *key = NULL;
	Refusal ignored;
	Items items;

	if (items_open(&items, start, &ignored))
		dsn = json_string_value(json_object_get(items.envelope_header, "dsn"));
	if (dsn && (dsn = strstr(dsn, "://")) != NULL && strchr(dsn, '@'))
	{
		dsn += strlen("://");
		key = pnstrdup(dsn, strcspn(dsn, ":@"));
	}
	items_close(&items);
	return key;
}

static void
reply_success(Request *request, const Batch *batch)
{
	const char *id = batch->event_id[0] ? batch->event_id : NULL;

	reply_json(request, MHD_HTTP_OK, json_pack("{ss*}", "id", id));
}

/* It avoids 429 and Retry-After, which make an SDK drop items for a while. */
static void
reply_refusal(Request *request, const Refusal *refusal)
{
	reply_json(request, plain_status(refusal),
			   json_pack("{ss}", "detail", refusal->message));
	reply_header(request, "X-Sentry-Error", refusal->message);
}

const Protocol sentry_protocol = {
	"Sentry",
	read_request,
	reply_success,
	reply_refusal,
	.is_for_browsers = true,
	.max_bytes = &config.max_envelope_bytes,
	.find_token = find_token,
};
