/*
 * push_json.c
 *		A PushRequest in JSON, as Connect allows and Pyroscope's manual shows.
 *
 * In protobuf's JSON, a field goes by either of two names, null stands for an
 * absent field, and bytes are in base64 of either alphabet, padded or not.
 */
#include "pgprofile/serve/protocols/push_json.h"

#include "common/base64.h"

#include "pgprofile/serve/http/json_text.h"
#include "wire/fields.h"

typedef enum FieldType
{
	FIELD_STRING,
	FIELD_BYTES,
	FIELD_MESSAGES,
} FieldType;

/* A message is an array of these, which ends with an empty one. */
typedef struct Field
{
	const char *name;
	const char *other_name;
	int number;
	FieldType type;
	const struct Field *message; /* for FIELD_MESSAGES */
} Field;

static const Field label_message[] = {
	{"name", NULL, PUSH_LABEL_NAME, FIELD_STRING},
	{"value", NULL, PUSH_LABEL_VALUE, FIELD_STRING},
	{0}};

static const Field sample_message[] = {
	{"rawProfile", "raw_profile", PUSH_SAMPLE_PPROF, FIELD_BYTES},
	{"ID", NULL, PUSH_SAMPLE_ID, FIELD_STRING},
	{0}};

static const Field series_message[] = {
	{"labels", NULL, SERIES_LABEL, FIELD_MESSAGES, label_message},
	{"samples", NULL, SERIES_SAMPLE, FIELD_MESSAGES, sample_message},
	{0}};

static const Field request_message[] = {
	{"series", NULL, PUSH_SERIES, FIELD_MESSAGES, series_message}, {0}};

static bool
put_decoded(StringInfo out, int number, Str text)
{
	int size = pg_b64_dec_len((int) text.len + 3);
	char *bytes = palloc(size);
	StringInfoData standard;

	initStringInfo(&standard);
	for (const char *c = text.data; c < text.data + text.len; c++)
		appendStringInfoCharMacro(&standard,
								  *c == '-' ? '+' : (*c == '_' ? '/' : *c));
	while (standard.len % 4 != 0)
		appendStringInfoChar(&standard, '=');
	size = pg_b64_decode(standard.data, standard.len, (void *) bytes, size);
	if (size >= 0)
		wire_put_bytes(out, number, (Str){bytes, size});
	pfree(standard.data);
	pfree(bytes);
	return size >= 0;
}

static bool
bad_field(Refusal *refusal, const Field *field)
{
	static const char *const types[] = {
		[FIELD_STRING] = "a string",
		[FIELD_BYTES] = "a string in base64",
		[FIELD_MESSAGES] = "an array of objects",
	};

	return refuse(refusal, MHD_HTTP_BAD_REQUEST,
				  "the body is not a PushRequest: \"%s\" must be %s",
				  field->name, types[field->type]);
}

static bool
put_string(StringInfo out, const Field *field, const json_t *value)
{
	Str text = {json_string_value(value), json_string_length(value)};

	if (text.data == NULL)
		return false;
	if (field->type == FIELD_BYTES)
		return put_decoded(out, field->number, text);
	wire_put_bytes(out, field->number, text);
	return true;
}

/* NOLINTBEGIN(misc-no-recursion): the messages above nest three deep */

static bool put_message(StringInfo out, const Field *message,
						const json_t *object, Refusal *refusal);

static bool
put_messages(StringInfo out, const Field *field, const json_t *array,
			 Refusal *refusal)
{
	bool is_put = json_is_array(array) || bad_field(refusal, field);
	StringInfoData inner;

	initStringInfo(&inner);
	for (size_t i = 0; is_put && i < json_array_size(array); i++)
	{
		const json_t *object = json_array_get(array, i);

		resetStringInfo(&inner);
		is_put = json_is_object(object)
					 ? put_message(&inner, field->message, object, refusal)
					 : bad_field(refusal, field);
		wire_put_bytes(out, field->number, str_of_buffer(&inner));
	}
	pfree(inner.data);
	return is_put;
}

static bool
put_message(StringInfo out, const Field *message, const json_t *object,
			Refusal *refusal)
{
	bool is_put = true;

	for (const Field *field = message; is_put && field->name; field++)
	{
		const json_t *value = json_object_get(object, field->name);

		if (value == NULL && field->other_name)
			value = json_object_get(object, field->other_name);
		if (value == NULL || json_is_null(value))
			continue;
		if (field->type == FIELD_MESSAGES)
			is_put = put_messages(out, field, value, refusal);
		else
			is_put = put_string(out, field, value) || bad_field(refusal, field);
	}
	return is_put;
}

/* NOLINTEND(misc-no-recursion) */

bool
push_from_json(Str body, StringInfo out, Refusal *refusal)
{
	json_error_t error;
	json_t *request;
	bool is_put;

	if (has_too_many_values(body))
		return refuse(refusal, MHD_HTTP_CONTENT_TOO_LARGE,
					  "the body has more than %d JSON values", MAX_JSON_VALUES);
	request = json_loadb(body.data, body.len, JSON_REJECT_DUPLICATES, &error);
	if (request == NULL)
		return refuse(refusal, MHD_HTTP_BAD_REQUEST,
					  "the body is not JSON: line %d: %s", error.line,
					  error.text);
	is_put = json_object_get(request, "series") != NULL ||
					 (json_is_object(request) && json_object_size(request) == 0)
				 ? put_message(out, request_message, request, refusal)
				 : bad_field(refusal, request_message);
	json_decref(request);
	return is_put;
}
