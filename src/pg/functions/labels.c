/*
 * labels.c
 *		Lists the labels of a profile's samples, and selects samples by them.
 *
 * A profile that has only stacks, such as a merge, counts here as one whose
 * samples have no labels.  A store may hold such rows among the others.
 */
#include "pg/functions/labels.h"

#include "utils/builtins.h"

#include "analysis/merge/metrics.h"
#include "pg/datum/lazy.h"
#include "pg/datum/row_set.h"
#include "pg/datum/site.h"

#define LABELS_DIFFER 1
#define LABELS_MATCH 2

/* The rows of a service have the same few labels, so answers are cached. */
typedef struct LabelTest
{
	Pool *pool;
	struct varlena *wanted;
	struct varlena *unwanted; /* may be NULL */
	Memo answers;			  /* by string of the pool */
} LabelTest;

static bool
contains(Datum labels, const struct varlena *part)
{
	return part && DatumGetBool(DirectFunctionCall2(jsonb_contains, labels,
													PointerGetDatum(part)));
}

static bool
labels_match(Str labels, void *arg)
{
	LabelTest *test = arg;
	MemoryContext caller = pool_enter(test->pool);
	StringId id = profile_string(test->pool->symbols, labels);
	Datum object;
	bool matches;

	pool_leave(test->pool, caller);
	if (memo_get(&test->answers, id) != NOT_KNOWN)
		return memo_get(&test->answers, id) == LABELS_MATCH;

	object = jsonb_datum(labels);
	matches =
		contains(object, test->wanted) && !contains(object, test->unwanted);
	caller = pool_enter(test->pool);
	memo_set(&test->answers, id, matches ? LABELS_MATCH : LABELS_DIFFER);
	pool_leave(test->pool, caller);
	return matches;
}

static struct varlena *
arg_copy(FunctionCallInfo fcinfo, int arg)
{
	if (PG_ARGISNULL(arg))
		return NULL;
	return PG_DETOAST_DATUM_COPY(PG_GETARG_DATUM(arg));
}

StringTest
arg_label_test(FunctionCallInfo fcinfo, int arg, Pool *pool)
{
	LabelTest *test;

	if (PG_ARGISNULL(arg))
		return (StringTest){0};
	test = new_array(LabelTest, 1);
	*test = (LabelTest){pool, arg_copy(fcinfo, arg)};
	return (StringTest){labels_match, test};
}

/* What is cached for one pair of arguments of profile_store_labelled(). */
typedef struct LabelledNote
{
	StringTest test;
	StackMap *to_nothing; /* drops every stack */
} LabelledNote;

static bool
never_matches(Str name, void *arg)
{
	return false;
}

static LabelledNote *
note_for(FunctionCallInfo fcinfo, Pool *pool)
{
	Str arguments[] = {arg_bytes(fcinfo, 1), arg_bytes(fcinfo, 2)};
	Str key = note_key(arguments, lengthof(arguments));
	LabelledNote *note = pool_find_note(pool, NOTE_OF_OWNER, key);

	if (note == NULL)
	{
		MemoryContext caller = pool_enter(pool);
		LabelTest *test = new_array(LabelTest, 1);

		*test = (LabelTest){pool, arg_copy(fcinfo, 1), arg_copy(fcinfo, 2)};
		note = new_array(LabelledNote, 1);
		note->test = (StringTest){labels_match, test};
		note->to_nothing = stack_map_create(
			pool->symbols, pool->symbols, true,
			filter_rule((FrameFilter){.focus = {never_matches}}));
		pool_add_note(pool, NOTE_OF_OWNER, key, note);
		pool_leave(pool, caller);
	}
	return note;
}

/* (p, labels, without).  Null labels keep the profile as it is. */
SQL_FUNCTION(profile_store_labelled)
{
	Pool *pool = site_pool(fcinfo, true);
	const Value *value = arg_unsettled(fcinfo, 0, NEED_ALL);
	LabelledNote *note = note_for(fcinfo, pool);
	SampleFilter filter = {0};
	StackMap *map = NULL;

	if (value == NULL)
		PG_RETURN_NULL();
	if (PG_ARGISNULL(1))
		return datum_is_parcel(PG_GETARG_DATUM(0)) ? lazy_datum(value)
												   : PG_GETARG_DATUM(0);
	if (value->summary.detail != DETAIL_STACKS)
		filter.labels = note->test;
	else if (!labels_match(NO_STR, note->test.arg))
		map = note->to_nothing;
	return lazy_datum(filter_value(value, pool, &filter, map));
}

typedef struct LabelSet
{
	Str labels;
	int64 weight;
} LabelSet;

typedef VECTOR(LabelSet) LabelSets;

static void
put_label_set(Rows *rows, uint32 n, const void *arg)
{
	const LabelSet *set = &((const LabelSets *) arg)->items[n];

	row_jsonb(rows, set->labels);
	row_int8(rows, set->weight);
}

static void
add_label_sets(LabelSets *sets, const Profile *p, Str metric)
{
	const int64 *weights =
		p->metrics.items[profile_find_metric(p, metric)].sample_weights;
	IdMap numbers = {0};

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		StringId labels = p->samples.items[i].labels;
		uint32 *number = idmap_slot(&numbers, labels);

		CHECK_FOR_INTERRUPTS();
		if (*number == NOT_FOUND)
		{
			*number = sets->count;
			VECTOR_PUSH(*sets) =
				(LabelSet){labels ? string_at(p, labels) : STR("{}")};
		}
		sets->items[*number].weight += weights[i];
	}
}

SQL_SET_FUNCTION(profile_labels)
{
	const Value *value = arg_value(fcinfo, 0, NEED_ALL);
	LabelSets *sets = palloc0(sizeof(LabelSets));
	const MetricTotal *metric;

	if (value == NULL)
		return NO_ROWS;
	metric = &value->summary
				  .metrics[choose_metric(&value->summary, arg_text(fcinfo, 1))];
	if (value->summary.detail == DETAIL_STACKS)
		VECTOR_PUSH(*sets) = (LabelSet){STR("{}"), metric->total};
	else
		add_label_sets(sets, value_samples(value), metric->name);
	return (RowSet){NULL, sets->count, put_label_set, sets};
}
