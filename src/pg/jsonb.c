/*
 * jsonb.c
 *		Our own JSON as a jsonb datum.
 *
 * jsonb_in() would do, but nothing can cancel it, and a small value can have a
 * sample format that keeps it busy for a minute.  The text is known to be
 * valid, so its tokens need no grammar.
 */
#include "pg/datum.h"

#include "utils/builtins.h"
#include "utils/jsonb.h"

#include "model/json_cursor.h"

/* Moves past a string, number, true, false or null, and adds up its size. */
static JsonbValue
read_scalar(JsonCursor *c, uint64 *size)
{
	JsonbValue value = {.type = jbvNull};
	Str text;

	if (json_peek(c) == JSON_TOKEN_STRING)
	{
		text = from_utf8(json_read_string(c));
		value.type = jbvString;
		value.val.string.val = pnstrdup(text.data, text.len);
		value.val.string.len = (int) text.len;
		*size += text.len;
	}
	else if (json_peek(c) == JSON_TOKEN_NUMBER)
	{
		text = json_read_text(c);
		value.type = jbvNumeric;
		value.val.numeric = DatumGetNumeric(DirectFunctionCall3(
			numeric_in, CStringGetDatum(pnstrdup(text.data, text.len)),
			ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
		*size += VARSIZE(value.val.numeric);
	}
	else if (!json_accept_null(c))
	{
		value.type = jbvBool;
		value.val.boolean = json_read_bool(c);
	}

	/* jsonb would refuse it too, but only after many times that in memory. */
	*size += sizeof(JEntry);
	check_limit(*size, JENTRY_OFFLENMASK, "size in bytes of the jsonb");
	return value;
}

Datum
jsonb_datum(Str object)
{
	static const JsonbIteratorToken brackets[JSON_TOKEN_END] = {
		[JSON_TOKEN_OBJECT_START] = WJB_BEGIN_OBJECT,
		[JSON_TOKEN_OBJECT_END] = WJB_END_OBJECT,
		[JSON_TOKEN_ARRAY_START] = WJB_BEGIN_ARRAY,
		[JSON_TOKEN_ARRAY_END] = WJB_END_ARRAY,
	};
	JsonCursor *c = json_open(object.data ? object : STR("{}"), "profile", "$");
	JsonbParseState *state = NULL;
	JsonbValue *result = NULL;
	JsonTokenType previous = JSON_TOKEN_INVALID;
	uint64 size = 0;

	for (JsonTokenType token; (token = json_peek(c)) != JSON_TOKEN_END;
		 previous = token)
	{
		CHECK_FOR_INTERRUPTS();
		if (token == JSON_TOKEN_COMMA || token == JSON_TOKEN_COLON)
			json_lex(c->lex);
		else if (brackets[token] != WJB_DONE)
		{
			result = pushJsonbValue(&state, brackets[token], NULL);
			json_lex(c->lex);
		}
		else
		{
			JsonbValue scalar = read_scalar(c, &size);

			if (json_peek(c) == JSON_TOKEN_COLON)
				pushJsonbValue(&state, WJB_KEY, &scalar);
			else if (previous == JSON_TOKEN_COLON)
				pushJsonbValue(&state, WJB_VALUE, &scalar);
			else
				pushJsonbValue(&state, WJB_ELEM, &scalar);
		}
	}
	return JsonbPGetDatum(JsonbValueToJsonb(result));
}
