/*
 * trace_ids.c
 *		Which trace ids a profile has.  Its frames play no part in that.
 */
#include "pg/datum/datum.h"

#include "catalog/pg_type.h"

/* By string, whether it is the trace id of a sample or a link. */
static bool *
mark_trace_ids(const Profile *p)
{
	bool *is_id = new_array(bool, p->strings.keys.count + 1);

	for (uint32 i = 0; i < p->samples.count; i++)
		is_id[p->samples.items[i].trace_id] = true;
	for (uint32 i = 0; i < p->links.count; i++)
		is_id[p->links.items[i].trace_id] = true;
	is_id[NO_STRING] = false;
	return is_id;
}

static int
compare_ids(uint32 a, uint32 b, const void *p)
{
	return compare_strings(p, a, b);
}

SQL_FUNCTION(profile_trace_ids)
{
	const Profile *p = value_samples(arg_value(fcinfo, 0, NEED_ALL));
	bool *is_id = mark_trace_ids(p);
	StringId *ids = new_array(StringId, p->strings.keys.count);
	Datum *texts;
	int count = 0;

	for (StringId id = 1; id <= p->strings.keys.count; id++)
	{
		if (is_id[id])
			ids[count++] = id;
	}
	sort_ids(ids, count, compare_ids, p);
	texts = new_array(Datum, count);
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		texts[i] = text_datum(string_at(p, ids[i]));
	}
	PG_RETURN_ARRAYTYPE_P(
		construct_array(texts, count, TEXTOID, -1, false, TYPALIGN_INT));
}

SQL_FUNCTION(profile_has_trace_id)
{
	const Value *value = arg_value(fcinfo, 0, NEED_ALL);
	Str id = arg_text(fcinfo, 1);
	const Profile *p;

	if (!value_samples_may_have(value, id))
		PG_RETURN_BOOL(false);
	p = value_samples(value);
	PG_RETURN_BOOL(mark_trace_ids(p)[profile_find_string(p, id)]);
}
