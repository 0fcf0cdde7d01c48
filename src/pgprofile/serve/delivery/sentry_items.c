/*
 * sentry_items.c
 *		The items of a Sentry envelope, from a request or from an outbox.
 */
#include "pgprofile/serve/delivery/sentry_items.h"

#include "pgprofile/serve/delivery/sentry_json.h"

bool
items_open(Items *items, Str text, Refusal *refusal)
{
	*items = (Items){.cursor = {.data = text}, .refusal = refusal};
	if (envelope_has_more(&items->cursor))
		items->envelope_header =
			sentry_load_object(envelope_take_line(&items->cursor));
	items->event_id =
		json_string_value(json_object_get(items->envelope_header, "event_id"));
	items->has_failed = items->envelope_header == NULL;
	return !items->has_failed ||
		   refuse(refusal, MHD_HTTP_BAD_REQUEST,
				  "invalid envelope: its first line is not a JSON object");
}

static bool
bad_item(Items *items, const char *fault)
{
	items->has_failed = true;
	return refuse(items->refusal, MHD_HTTP_BAD_REQUEST,
				  "invalid envelope: item %d %s", items->number, fault);
}

static bool
take_payload(Items *items)
{
	json_t *stated = json_object_get(items->header, "length");
	EnvelopeFault fault;

	items->item.length = ENVELOPE_NO_LENGTH;
	if (stated != NULL && !json_is_null(stated))
	{
		double length = json_number_value(stated);

		if (!json_is_number(stated) || length < 0)
			return bad_item(items, "has an invalid length");

		/* No body is this long, and a larger number may not fit an integer. */
		items->item.length = (int64) Min(length, PG_UINT32_MAX);
	}
	fault = envelope_take_payload(&items->cursor, &items->item);
	return fault == ENVELOPE_OK ||
		   bad_item(items, fault == ENVELOPE_TOO_SHORT
							   ? "is shorter than its length"
							   : "is longer than its length");
}

bool
items_next(Items *items)
{
	if (!envelope_has_more(&items->cursor))
		return false;

	/* So that a batch has room for whatever is not forwarded after all. */
	if (items->number++ == MAX_BATCH_PROFILES)
	{
		items->has_failed = true;
		return refuse(items->refusal, MHD_HTTP_CONTENT_TOO_LARGE,
					  "the envelope has more than %d items",
					  MAX_BATCH_PROFILES);
	}
	json_decref(items->header);
	items->item = (EnvelopeItem){.header = envelope_take_line(&items->cursor)};
	items->header = sentry_load_object(items->item.header);
	items->type = json_string_value(json_object_get(items->header, "type"));
	if (items->type == NULL)
		return bad_item(items, "does not begin with a JSON object with a type");
	items->item.is_profile = envelope_type_is_profile(str_of(items->type));
	return take_payload(items);
}

bool
items_close(Items *items)
{
	json_decref(items->envelope_header);
	json_decref(items->header);
	return !items->has_failed;
}

void
items_copy(const Items *items, StringInfo envelope)
{
	const Str lines[] = {items->item.header, items->item.payload};

	for (size_t i = 0; i < lengthof(lines); i++)
	{
		append_str(envelope, lines[i]);
		appendStringInfoChar(envelope, '\n');
	}
}

bool
items_keep(const Items *items, const char *service, Batch *batch,
		   Refusal *refusal)
{

	Part part = {.reading = READ_ITEM,
				 .format = items->type,
				 .service = service,
				 .tags = json_copy(items->header)};
	bool is_added;

	json_object_del(part.tags, "type");
	json_object_del(part.tags, "length");
	if (items->event_id)
		json_object_set(part.tags, "event_id",
						json_object_get(items->envelope_header, "event_id"));
	if (json_dumpb(part.tags, NULL, 0, 0) > MAX_TAGS_BYTES)
	{
		log_sparingly("kept an item of \"%s\" without its headers, which have "
					  "more than %d bytes",
					  service, MAX_TAGS_BYTES);
		json_object_clear(part.tags);
	}
	is_added =
		batch_add_bytes(batch, items->item.payload, &part.file, refusal) &&
		batch_add_part(batch, &part, refusal);
	json_decref(part.tags);
	return is_added;
}
