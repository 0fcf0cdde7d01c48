/*
 * jsonb.c
 *		Our own JSON as a jsonb datum.
 *
 * jsonb_in() would do, but nothing can cancel it, and a small value can have a
 * sample format that keeps it busy for a minute.
 */
#include "pg/datum.h"

#include "utils/builtins.h"
#include "utils/jsonb.h"

#include "json/object.h"

/*
 * A label may be nested to the limit, and the sample format then puts it under
 * this many levels more: $.profile.samples[0].$labels.
 */
#define LEVELS_OF_TEXT_FORM 4

/* jsonb doubles a container's room, and one allocation stays below 1 GB. */
#define MAX_ELEMENTS (1 << 24)
#define MAX_PAIRS (1 << 23)

typedef struct JsonbBuilder
{
	JsonbParseState *state;
	uint64 size; /* less than the datum's will be */
} JsonbBuilder;

/* Before a key, or a value of any kind, is added to the open container. */
static void
check_room(const JsonbBuilder *b)
{
	const JsonbValue *container = &b->state->contVal;

	if (container->type == jbvArray)
		check_limit(container->val.array.nElems + 1, MAX_ELEMENTS,
					"number of elements in a jsonb array");
	else
		check_limit(container->val.object.nPairs + 1, MAX_PAIRS,
					"number of keys in a jsonb object");
}

static JsonbValue *
push(JsonbBuilder *b, JsonbIteratorToken token, JsonbValue *scalar)
{
	/* jsonb would refuse it too, but only after many times that in memory. */
	b->size += scalar ? sizeof(JEntry) : 0;
	check_limit(b->size, JENTRY_OFFLENMASK, "size in bytes of the jsonb");
	return pushJsonbValue(&b->state, token, scalar);
}

static void
push_string(JsonbBuilder *b, JsonbIteratorToken token, Str utf8)
{
	Str text = from_utf8(utf8);
	JsonbValue string = {.type = jbvString};

	string.val.string.val = pnstrdup(text.data, text.len);
	string.val.string.len = (int) text.len;
	b->size += text.len;
	push(b, token, &string);
}

static void
push_number(JsonbBuilder *b, JsonbIteratorToken token, Str digits)
{
	JsonbValue number = {.type = jbvNumeric};

	number.val.numeric = DatumGetNumeric(DirectFunctionCall3(
		numeric_in, CStringGetDatum(pnstrdup(digits.data, digits.len)),
		ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
	b->size += VARSIZE(number.val.numeric);
	push(b, token, &number);
}

/* Enters a container, or moves past a scalar and pushes it as this token. */
static void
begin_value(JsonbBuilder *b, JsonbIteratorToken token, JsonCursor *c)
{
	JsonbValue scalar = {.type = jbvNull};

	switch (json_peek(c))
	{
		case TOKEN_OBJECT_START:
			json_enter_object(c);
			push(b, WJB_BEGIN_OBJECT, NULL);
			break;
		case TOKEN_ARRAY_START:
			json_enter_array(c);
			push(b, WJB_BEGIN_ARRAY, NULL);
			break;
		case TOKEN_STRING:
			push_string(b, token, json_read_string(c));
			break;
		case TOKEN_NUMBER:
			push_number(b, token, json_read_text(c));
			break;
		default:
			if (!json_accept_null(c))
				scalar = (JsonbValue){.type = jbvBool,
									  .val.boolean = json_read_bool(c)};
			push(b, token, &scalar);
	}
}

Datum
jsonb_datum(Str object)
{
	JsonCursor *c = json_open_object(object);
	JsonbBuilder b = {0};
	JsonbValue *closed = NULL;

	json_limit_depth(c, MAX_JSON_DEPTH + LEVELS_OF_TEXT_FORM);
	push(&b, WJB_BEGIN_OBJECT, NULL);
	while (json_depth(c) > 0)
	{
		bool in_array = json_in_array(c);

		if (!(in_array ? json_next_element(c) : json_next_key(c)))
		{
			closed = push(&b, in_array ? WJB_END_ARRAY : WJB_END_OBJECT, NULL);
			continue;
		}
		check_room(&b);
		if (!in_array)
			push_string(&b, WJB_KEY, json_key(c));
		begin_value(&b, in_array ? WJB_ELEM : WJB_VALUE, c);
	}
	json_close(c);
	return JsonbPGetDatum(JsonbValueToJsonb(closed));
}
