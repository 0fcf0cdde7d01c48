/*
 * java_labels.c
 *		The labels that Pyroscope's Java agent sends beside a JFR file.
 *
 *		{1: contexts map<id, {1: map<string id, string id>}>,
 *		 2: strings  map<id, string>}
 *
 * A sample's label "contextId" is a context's id, and "spanName" a string's.
 */
#include "pgprofile/serve/protocols/java_labels.h"

#include "pgprofile/serve/protocols/message.h"

#define SNAPSHOT_CONTEXT 1
#define SNAPSHOT_STRING 2
#define CONTEXT_LABEL 1

/* What an entry costs in memory beyond its text, roughly and at least. */
#define ENTRY_BYTES 64

typedef struct Snapshot
{
	json_t *strings;  /* {"ID": {"spanName": "text"}} */
	json_t *contexts; /* {"ID": {"name": "value"}} */
	int64 *room;
	Refusal *refusal;
} Snapshot;

typedef struct Id
{
	char digits[24];
} Id;

static Id
id_of(MessageField field)
{
	Id id;

	snprintf(id.digits, sizeof(id.digits), "%lld", (long long) field.integer);
	return id;
}

static bool
malformed(Snapshot *s)
{
	return refuse(s->refusal, MHD_HTTP_UNPROCESSABLE_CONTENT,
				  "the part \"labels\" is malformed or cut short");
}

static bool
read_string(Snapshot *s, MessageField id, Str text)
{
	if (!is_text(text))
		return malformed(s);
	json_object_set_new(s->strings, id_of(id).digits,
						json_pack("{ss%}", "spanName", text.data, text.len));
	return true;
}

static json_t *
find_string(const Snapshot *s, MessageField id)
{
	return json_object_get(json_object_get(s->strings, id_of(id).digits),
						   "spanName");
}

static bool
read_context(Snapshot *s, MessageField id, Str message)
{
	json_t *labels = json_object();
	MessageField field;

	json_object_set_new(s->contexts, id_of(id).digits, labels);
	while (message_next(&message, &field))
	{
		MessageField name_id;
		MessageField value_id;
		json_t *name;
		json_t *value;

		if (field.number != CONTEXT_LABEL)
			continue;
		if (!message_pair(field.content, &name_id, &value_id))
			return malformed(s);
		name = find_string(s, name_id);
		value = find_string(s, value_id);

		/* A race in the agent can leave a string out.  Skip just that label. */
		if (name == NULL || value == NULL)
			continue;
		if (!take_room(s->room,
					   ENTRY_BYTES + json_string_length(name) +
						   json_string_length(value),
					   s->refusal))
			return false;
		json_object_set(labels, json_string_value(name), value);
	}
	return message.len == 0 || malformed(s);
}

static bool
read_map(Snapshot *s, Str message, int number,
		 bool (*read_entry)(Snapshot *s, MessageField id, Str value))
{
	MessageField field;

	while (message_next(&message, &field))
	{
		MessageField id;
		MessageField value;

		if (field.number != number)
			continue;
		if (!message_pair(field.content, &id, &value))
			return malformed(s);
		if (!take_room(s->room, ENTRY_BYTES, s->refusal) ||
			!read_entry(s, id, value.content))
			return false;
	}
	return message.len == 0 || malformed(s);
}

json_t *
read_java_labels(Str packed, int64 *room, Refusal *refusal)
{
	Snapshot s = {json_object(), json_object(), room, refusal};
	json_t *labels =
		json_pack("{so so}", "spanName", s.strings, "contextId", s.contexts);
	StringInfoData plain;

	initStringInfo(&plain);
	if (!unpack_file(packed, &plain, room, refusal) ||
		!read_map(&s, str_of_buffer(&plain), SNAPSHOT_STRING, read_string) ||
		!read_map(&s, str_of_buffer(&plain), SNAPSHOT_CONTEXT, read_context))
	{
		json_decref(labels);
		labels = NULL;
	}
	pfree(plain.data);
	return labels;
}
