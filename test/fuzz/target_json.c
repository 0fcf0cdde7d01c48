/*
 * target_json.c
 *		Holds the JSON scanner to PostgreSQL's lexer, token by token, and the
 *		cursor to its parser.  Each shortcut must do what the long way does.
 */
#include "targets.h"

#include "common/jsonapi.h"
#include "mb/pg_wchar.h"

#include "checks.h"
#include "json/canonical.h"
#include "json/scanner.h"
#include "json/writer.h"
#include "server.h"

static const JsonTokenType their_tokens[] = {
	[TOKEN_END] = JSON_TOKEN_END,
	[TOKEN_STRING] = JSON_TOKEN_STRING,
	[TOKEN_NUMBER] = JSON_TOKEN_NUMBER,
	[TOKEN_TRUE] = JSON_TOKEN_TRUE,
	[TOKEN_FALSE] = JSON_TOKEN_FALSE,
	[TOKEN_NULL] = JSON_TOKEN_NULL,
	[TOKEN_OBJECT_START] = JSON_TOKEN_OBJECT_START,
	[TOKEN_OBJECT_END] = JSON_TOKEN_OBJECT_END,
	[TOKEN_ARRAY_START] = JSON_TOKEN_ARRAY_START,
	[TOKEN_ARRAY_END] = JSON_TOKEN_ARRAY_END,
	[TOKEN_COMMA] = JSON_TOKEN_COMMA,
	[TOKEN_COLON] = JSON_TOKEN_COLON,
};

static JsonLexContext *
their_lexer(Str text)
{
#if PG_VERSION_NUM >= 170000
	return makeJsonLexContextCstringLen(NULL, text.data, text.len, PG_UTF8,
										false);
#else
	return makeJsonLexContextCstringLen((char *) text.data, (int) text.len,
										PG_UTF8, false);
#endif
}

static void
compare_tokens(Str text)
{
	JsonLexContext *theirs = their_lexer(text);
	JsonScanner ours = json_scanner(text);
	bool valid;

	do
	{
		valid = json_scan(&ours);
		expect(valid == (json_lex(theirs) == JSON_SUCCESS));
		expect(!valid || their_tokens[ours.token] == theirs->token_type);
		if (valid && ours.token == TOKEN_END)
			break;
		expect(ours.start == theirs->token_start);
		expect(ours.end == Min(theirs->token_terminator, ours.text_end));
	} while (valid);
}

typedef struct JsonTrial
{
	Str text;
	bool by_runs;
	StringInfoData result;
} JsonTrial;

/* What a step makes of the text, or else its message. */
static Str
outcome(void (*step)(void *arg), JsonTrial trial)
{
	initStringInfo(&trial.result);
	if (!may_refuse(step, &trial))
		return str_of(pstrdup(server_message()));
	return str_of_buffer(&trial.result);
}

static void
skip_step(void *arg)
{
	JsonCursor *c = json_open(((JsonTrial *) arg)->text, "JSON", "$");

	json_limit_depth(c, PG_INT32_MAX);
	json_skip(c);
	json_close(c);
}

static void
canonical_step(void *arg)
{
	JsonTrial *trial = arg;
	JsonCursor *c = json_open(trial->text, "JSON", "$");

	json_append_canonical(&trial->result, c);
	json_close(c);
}

static void
integers_step(void *arg)
{
	JsonTrial *trial = arg;
	JsonCursor *c = json_open(trial->text, "JSON", "$");

	json_enter_array(c);
	while (json_next_element(c))
	{
		int64 run[JSON_INTEGER_RUN];
		uint32 count = 1;

		if (trial->by_runs)
			count = json_read_integers(c, run);
		else
			run[0] = json_read_integer(c);
		append_str(&trial->result, (Str){(char *) run, count * sizeof(*run)});
	}
	json_close(c);
}

static void
check_grammar(Str text)
{
	JsonTrial trial = {text};
	bool valid = may_refuse(skip_step, &trial);

	expect(valid ==
		   (pg_parse_json(their_lexer(text), &nullSemAction) == JSON_SUCCESS));
}

static void
check_canonical_form(Str text)
{
	JsonTrial first = {text};
	Str form;

	initStringInfo(&first.result);
	if (!may_refuse(canonical_step, &first))
		return;
	form = exact_copy(str_of_buffer(&first.result));
	expect(str_equal(outcome(canonical_step, (JsonTrial){form}), form));
}

static void
check_quoting(Str text)
{
	StringInfo quoted = makeStringInfo();
	JsonCursor *c;

	json_append_quoted(quoted, text);
	c = json_open(exact_copy(str_of_buffer(quoted)), "JSON", "$");
	expect(str_equal(json_read_string(c), text));
	json_close(c);
}

FUZZ_TARGET(json)
{
	check_canonical_form(input);
	expect(
		str_equal(outcome(integers_step, (JsonTrial){input, .by_runs = true}),
				  outcome(integers_step, (JsonTrial){input})));
	expect(str_valid_length(input) ==
		   pg_encoding_verifymbstr(PG_UTF8, input.data, (int) input.len));

	/*
	 * No text has a zero byte, and PostgreSQL takes one for an escape letter.
	 */
	if (memchr(input.data, '\0', input.len))
		return;
	compare_tokens(input);
	check_grammar(input);
	check_quoting(input);
}
