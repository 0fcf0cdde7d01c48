/*
 * notice.c
 *		The one notice that tells what a reader passed over or repaired.
 */
#include "formats/notice.h"

typedef struct Clause
{
	int64 count;
	const char *verb;
	const char *noun;
	const char *rest;
} Clause;

struct Notice
{
	MemoryContext context;
	VECTOR(Clause) clauses;
};

Notice *
notice_begin(void)
{
	Notice *notice = palloc0(sizeof(Notice));

	notice->context = CurrentMemoryContext;
	return notice;
}

void
notice_add(Notice *notice, int64 count, const char *verb, const char *noun,
		   const char *rest)
{
	MemoryContext caller;

	if (count == 0)
		return;
	for (uint32 i = 0; i < notice->clauses.count; i++)
	{
		Clause *clause = &notice->clauses.items[i];

		if (strcmp(clause->verb, verb) == 0 &&
			strcmp(clause->noun, noun) == 0 && strcmp(clause->rest, rest) == 0)
		{
			clause->count += count;
			return;
		}
	}
	caller = MemoryContextSwitchTo(notice->context);
	VECTOR_PUSH(notice->clauses) =
		(Clause){count, pstrdup(verb), pstrdup(noun), pstrdup(rest)};
	MemoryContextSwitchTo(caller);
}

void
notice_add_repaired_strings(Notice *notice, int64 count)
{
	notice_add(notice, count, "put U+FFFD for bytes that are not UTF-8 in",
			   "string", "");
}

void
notice_add_scaled_weights(Notice *notice, int64 count, int scale)
{
	if (scale > 0)
		notice_add(
			notice, count, "scaled", "weight",
			psprintf("by 1%0*d, since they have fractions and a small total",
					 scale, 0));
}

void
notice_send(const Notice *notice, ProfileFormat format)
{
	StringInfoData text;

	if (notice->clauses.count == 0)
		return;
	initStringInfo(&text);
	for (uint32 i = 0; i < notice->clauses.count; i++)
	{
		const Clause *clause = &notice->clauses.items[i];

		appendStringInfo(&text, "%s%s %lld %s%s%s%s", i > 0 ? "; " : "",
						 clause->verb, (long long) clause->count, clause->noun,
						 clause->count == 1 ? "" : "s",
						 clause->rest[0] ? " " : "", clause->rest);
	}
	ereport(NOTICE, errmsg("%s input: %s", format_name(format), text.data));
}
