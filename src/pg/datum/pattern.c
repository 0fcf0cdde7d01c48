/*
 * pattern.c
 *		PostgreSQL's regular expressions, as tests and renamers for analysis/.
 */
#include "pg/datum/pattern.h"

#include "utils/builtins.h"

#include "base/scratch.h"

typedef struct Pattern
{
	Datum regex;
	Oid collation;
	Datum replacement;
	Str renamed; /* the last result */
} Pattern;

/* This runs in a pool's memory context, so it must free what it allocates. */
static bool
name_matches(Str name, void *arg)
{
	const Pattern *pattern = arg;
	MemoryContext caller = begin_scratch("profile name");
	Datum result = DirectFunctionCall2Coll(textregexeq, pattern->collation,
										   text_datum(name), pattern->regex);

	end_scratch(caller);
	return DatumGetBool(result);
}

static Pattern *
arg_pattern(FunctionCallInfo fcinfo, int arg)
{
	Pattern *pattern = palloc0(sizeof(Pattern));

	pattern->regex = PointerGetDatum(PG_GETARG_TEXT_P_COPY(arg));
	pattern->collation = PG_GET_COLLATION();
	name_matches(STR(""), pattern);
	return pattern;
}

StringTest
arg_name_test(FunctionCallInfo fcinfo, int arg)
{
	if (PG_ARGISNULL(arg))
		return (StringTest){0};
	return (StringTest){name_matches, arg_pattern(fcinfo, arg)};
}

static Str
replace_matches(Str name, void *arg)
{
	Pattern *pattern = arg;
	MemoryContext caller = begin_scratch("profile name");
	Datum result = DirectFunctionCall4Coll(
		textregexreplace, pattern->collation, text_datum(name), pattern->regex,
		pattern->replacement, CStringGetTextDatum("g"));
	Str renamed = to_utf8(varlena_bytes(DatumGetTextPP(result)));
	MemoryContext scratch = MemoryContextSwitchTo(caller);

	if (pattern->renamed.data)
		str_free(pattern->renamed);
	pattern->renamed = copy_str(renamed);
	MemoryContextDelete(scratch);
	return pattern->renamed;
}

StackRule
arg_rename_rule(FunctionCallInfo fcinfo, int arg, FrameField field)
{
	Pattern *pattern = arg_pattern(fcinfo, arg);

	pattern->replacement = PointerGetDatum(PG_GETARG_TEXT_P_COPY(arg + 1));
	return rename_rule(field, replace_matches, pattern);
}
