/*
 * jsonb.c
 *		Our own JSON as a jsonb datum.
 *
 * jsonb_in() could do this, but it cannot be cancelled, and a small profile can
 * expand to JSON that keeps it busy for a minute.  It also takes about twice
 * the memory, mostly as spare room in small containers.
 */
#include "pg/datum/datum.h"

#include "utils/builtins.h"
#include "utils/jsonb.h"
#include "utils/memutils.h"
#include "utils/numeric.h"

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
	uint64 size; /* a lower bound on the datum's size */
	Str source;
	MemoryContext exact; /* does not round sizes up */
	Numeric zero;		 /* shared: with many metrics, most weights are 0 */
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
	/*
	 * PostgreSQL would refuse so large a jsonb too, but only after using many
	 * times that much memory.
	 */
	b->size += scalar ? sizeof(JEntry) : 0;
	check_limit(b->size, JENTRY_OFFLENMASK, "size in bytes of the jsonb");
	return pushJsonbValue(&b->state, token, scalar);
}

static void
push_string(JsonbBuilder *b, JsonbIteratorToken token, Str utf8)
{
	Str text = from_utf8(utf8);
	JsonbValue string = {.type = jbvString};

	/* A string that had no escapes still lies in the source. */
	if (text.data >= b->source.data &&
		text.data < b->source.data + b->source.len)
		string.val.string.val = unconstify(char *, text.data);
	else
		string.val.string.val = pnstrdup(text.data, text.len);
	string.val.string.len = (int) text.len;
	b->size += text.len;
	push(b, token, &string);
}

static Numeric
numeric_of(Str digits)
{
	char *text = pnstrdup(digits.data, digits.len);
	Datum number =
		DirectFunctionCall3(numeric_in, CStringGetDatum(text),
							ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));

	pfree(text);
	return DatumGetNumeric(number);
}

static void
push_number(JsonbBuilder *b, JsonbIteratorToken token, Str digits)
{
	JsonbValue number = {.type = jbvNumeric};

	number.val.numeric =
		str_equal(digits, STR("0")) ? b->zero : numeric_of(digits);
	b->size += VARSIZE(number.val.numeric);
	push(b, token, &number);
}

static void *
shrink_to_fit(JsonbBuilder *b, void *items, size_t size)
{
	void *copy;

	/*
	 * The spare room of a large array is never touched, and so costs nothing.
	 */
	if (size == 0 || size > ALLOCSET_SEPARATE_THRESHOLD)
		return items;
	copy = memcpy(MemoryContextAlloc(b->exact, size), items, size);
	pfree(items);
	return copy;
}

/* Returns the container if it is the outermost. */
static JsonbValue *
end_container(JsonbBuilder *b)
{
	JsonbParseState *level = b->state;
	JsonbValue *v = &level->contVal;
	JsonbValue *closed;

	if (v->type == jbvArray)
		v->val.array.elems = shrink_to_fit(
			b, v->val.array.elems, v->val.array.nElems * sizeof(JsonbValue));
	else
		v->val.object.pairs = shrink_to_fit(
			b, v->val.object.pairs, v->val.object.nPairs * sizeof(JsonbPair));
	closed =
		push(b, v->type == jbvArray ? WJB_END_ARRAY : WJB_END_OBJECT, NULL);
	if (b->state == NULL)
		return closed;
	pfree(level);
	return NULL;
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
	JsonbBuilder b = {.source = object, .zero = int64_to_numeric(0)};
	JsonbValue *closed = NULL;
	Jsonb *result;

	b.exact = GenerationContextCreate(CurrentMemoryContext, "jsonb containers",
									  ALLOCSET_DEFAULT_SIZES);
	json_limit_depth(c, MAX_JSON_DEPTH + LEVELS_OF_TEXT_FORM);
	push(&b, WJB_BEGIN_OBJECT, NULL);
	while (json_depth(c) > 0)
	{
		bool in_array = json_in_array(c);

		if (!(in_array ? json_next_element(c) : json_next_key(c)))
		{
			closed = end_container(&b);
			continue;
		}
		check_room(&b);
		if (!in_array)
			push_string(&b, WJB_KEY, json_key(c));
		begin_value(&b, in_array ? WJB_ELEM : WJB_VALUE, c);
	}
	json_close(c);
	result = JsonbValueToJsonb(closed);
	MemoryContextDelete(b.exact);
	return JsonbPGetDatum(result);
}
