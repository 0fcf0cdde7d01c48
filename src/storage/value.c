/*
 * value.c
 *		A profile in whichever form it happens to be.
 */
#include "storage/value.h"

#include "storage/copy.h"
#include "storage/unite.h"

/*
 * A stack has about six nodes that no other shares, so at this ratio a value
 * uses about a quarter of its pool.
 */
#define MAX_NODES_PER_STACK 24

Value *
value_of_stored(const Stored *stored)
{
	Value *value = palloc(sizeof(Value));

	*value = (Value){VALUE_PLAIN, stored->summary, stored};
	return value;
}

Value *
value_of_thin(Str bytes, SymbolsSource symbols, Pool *pool)
{
	const Stored *header = thin_open(bytes);
	Value *value = palloc(sizeof(Value));

	*value = (Value){VALUE_THIN, header->summary, header, symbols, pool};
	return value;
}

Value *
value_of_profile(Profile *p)
{
	Value *value = palloc(sizeof(Value));

	*value = (Value){VALUE_DECODED, summarize_profile(p), .profile = p};
	return value;
}

Value *
value_of_parts(const Value *rest, PartList parts)
{
	Value *value = palloc(sizeof(Value));
	uint32 metrics = rest->summary.metric_count;

	parts_sort(parts);
	*value = (Value){VALUE_PARTS, rest->summary, .pool = rest->pool,
					 .parts = parts, .rest = rest};
	value->unions = unions_create(metrics);
	value->summary.metrics =
		memcpy(raw_array(MetricTotal, metrics), rest->summary.metrics,
			   metrics * sizeof(MetricTotal));
	return value;
}

Value *
value_of_part(const Part *part)
{
	Value *value = value_of_stored(part_open(part));

	if (part->symbols)
	{
		value->form = VALUE_THIN;
		value->symbols = part->symbols->source;
	}
	return value;
}

PartList
value_parts(const Value *value)
{
	HeldSymbols *symbols = NULL;
	Part *part;

	if (value->form == VALUE_THIN && !value->pool->changing)
		symbols = pool_choose_symbols(value->pool, &value->symbols);
	if (value->form != VALUE_PLAIN && symbols == NULL)
		return value->parts;
	part = palloc(sizeof(Part));
	*part = part_of(value->stored, symbols);
	return (PartList){part, 1};
}

/* Lists each node of a decoded value as itself, if anything uses it. */
static StackList
list_own_nodes(const Value *value)
{
	const Profile *p = value->profile;
	bool *in_use = profile_stacks_in_use(p);
	StackList list = {p->stacks.nodes.count,
					  new_array(uint32, p->stacks.nodes.count),
					  stack_weights_by_name(p, &value->summary)};

	for (uint32 i = 0; i < p->links.count; i++)
		in_use[p->links.items[i].stack] = true;
	for (uint32 n = 0; n < list.count; n++)
		list.nodes[n] = in_use[n] ? n : DROPPED;
	return list;
}

/* value_add_stacks() for a value that is plain, pooled or decoded. */
static void
add_own_stacks(const Value *value, Profile *into, const uint32 *targets)
{
	const Profile *from;
	StackList list;
	uint32 *nodes;

	if (value->form == VALUE_PLAIN)
	{
		stored_add_stacks(value->stored, into, targets);
		return;
	}
	from = value->form == VALUE_POOLED ? value->pool->symbols : value->profile;
	list = value->form == VALUE_POOLED ? value->stacks : list_own_nodes(value);
	nodes = new_array(uint32, list.count);
	map_stacks(stack_map_create(from, into, false, (StackRule){0}), list.nodes,
			   list.count, nodes);
	for (uint32 m = 0; m < value->summary.metric_count; m++)
	{
		if (targets[m] != NOT_FOUND)
			stack_list_weigh(into, targets[m], nodes, list.weights[m],
							 list.count);
	}
}

/* Targets that send each metric to the one with the same number. */
static const uint32 *
same_metrics(const Value *value)
{
	uint32 *targets = new_array(uint32, value->summary.metric_count);

	for (uint32 m = 0; m < value->summary.metric_count; m++)
		targets[m] = m;
	return targets;
}

/*
 * The stacks of a value's rest, if any, in a profile with those of its metrics
 * that have a target.
 */
static Profile *
rest_profile(const Value *value, const uint32 *targets)
{
	Summary wanted = value->summary;
	uint32 places[MAX_METRICS] = {0};
	Profile *p;

	wanted.metrics = raw_array(MetricTotal, wanted.metric_count);
	wanted.metric_count = 0;
	wanted.detail = DETAIL_STACKS;
	for (uint32 m = 0; m < value->summary.metric_count; m++)
	{
		places[m] = targets[m] == NOT_FOUND ? NOT_FOUND : wanted.metric_count;
		if (targets[m] != NOT_FOUND)
			wanted.metrics[wanted.metric_count++] = value->summary.metrics[m];
	}
	p = profile_from_summary(&wanted);
	if (value->rest)
		add_own_stacks(value->rest, p, places);
	return p;
}

/* Weights of a merge that cancel must not count in a metric's magnitude. */
static void
recount_magnitude(const Profile *p, Metric *metric)
{
	if (metric->magnitude == metric->total)
		return;
	metric->magnitude = 0;
	CHECK_FOR_INTERRUPTS();
	for (uint32 n = 0; n < p->stacks.nodes.count; n++)
		add_magnitude(&metric->magnitude, metric->stack_weights[n]);
}

static void
add_few_parts(const Value *value, PartList parts, Profile *into,
			  const uint32 *targets)
{
	bool was_empty[MAX_METRICS] = {0};

	for (uint32 m = 0; m < into->metrics.count; m++)
		was_empty[m] = into->metrics.items[m].magnitude == 0;
	if (value->rest)
		add_own_stacks(value->rest, into, targets);
	unite_by_hashing(parts, &value->summary, into, targets);
	for (uint32 m = 0; m < into->metrics.count; m++)
	{
		if (was_empty[m])
			recount_magnitude(into, &into->metrics.items[m]);
	}
}

static void
add_parts(const Value *value, PartList parts, Profile *into,
		  const uint32 *targets)
{
	uint32 wanted[MAX_METRICS];

	if (parts_are_few(parts))
	{
		add_few_parts(value, parts, into, targets);
		return;
	}
	for (uint32 m = 0, count = 0; m < value->summary.metric_count; m++)
	{
		if (targets[m] != NOT_FOUND)
			wanted[count++] = targets[m];
	}
	unite_in_profile(parts, &value->summary, rest_profile(value, targets), into,
					 wanted);
}

void
value_encode_merge(StringInfo out, const Value *value)
{
	unite_in_bytes(out, value->parts, &value->summary,
				   rest_profile(value, same_metrics(value)));
}

static Profile *
merge_profile(const Value *value)
{
	Profile *p = profile_from_summary(&value->summary);

	add_parts(value, value->parts, p, same_metrics(value));
	return p;
}

Value *
value_merge_pooled(const Value *value, Pool *pool, StackRule rule)
{
	Value *pooled = palloc(sizeof(Value));

	*pooled =
		(Value){VALUE_POOLED, value->summary, .pool = pool,
				.stacks = unite_in_pool(
					value->parts, &value->summary,
					rest_profile(value, same_metrics(value)), pool, rule)};
	return pooled;
}

static StackList
merge_into_pool(const Value *value, Pool *pool)
{
	StackList list;

	if (!unions_find(value->unions, pool, &list))
	{
		list = value_merge_pooled(value, pool, (StackRule){0})->stacks;
		unions_add(value->unions, pool, list);
	}
	return list;
}

/* The map from another pool is cached, since more rows will come from there. */
static StackMap *
map_between(const Pool *from, Pool *to)
{
	Str key = {(const char *) &from->serial, sizeof(from->serial)};
	StackMap *map = pool_find_note(to, NOTE_OF_POOL, key);

	if (map == NULL)
	{
		MemoryContext caller = pool_enter(to);

		map = stack_map_create(from->symbols, to->symbols, to->details,
							   (StackRule){0});
		pool_add_note(to, NOTE_OF_POOL, key, map);
		pool_leave(to, caller);
	}
	return map;
}

static StackList
decoded_into_pool(const Value *value, Pool *pool)
{
	StackList list = list_own_nodes(value);
	MemoryContext caller = pool_enter(pool);
	StackMap *map = stack_map_create(value->profile, pool->symbols,
									 pool->details, (StackRule){0});

	map_stacks(map, list.nodes, list.count, list.nodes);
	stack_map_free(map);
	pool_leave(pool, caller);
	return list;
}

StackList
value_first_metrics(const Value *value, Pool *pool, uint32 metrics)
{
	switch (value->form)
	{
		case VALUE_PLAIN:
			return stored_pool_stacks(value->stored, pool);
		case VALUE_THIN:
			return thin_stacks(value->stored,
							   pool_symbols(pool, &value->symbols), metrics);
		case VALUE_POOLED:
			if (value->pool == pool)
				return value->stacks;
			return pool_map_stacks(pool, map_between(value->pool, pool),
								   value->stacks);
		case VALUE_PARTS:
			return merge_into_pool(value, pool);
		default:
			return decoded_into_pool(value, pool);
	}
}

bool
value_fills_pool(const Value *value)
{
	return value->form == VALUE_POOLED &&
		   value->pool->symbols->stacks.nodes.count <=
			   (uint64) value->stacks.count * MAX_NODES_PER_STACK;
}

/* A plain or thin value, in a form of which all sections can be unpacked. */
static const Stored *
with_dictionary(const Value *value, Pool *pool)
{
	Stored *stored;

	if (value->form != VALUE_THIN)
		return value->stored;
	stored = palloc(sizeof(Stored));
	*stored = *value->stored;
	stored->dictionary = pool_dictionary(pool, &value->symbols);
	return stored;
}

/* A thin value's pool, unless an error has left that unusable. */
static Pool *
usable_pool(const Value *value)
{
	return value->pool && value->pool->changing ? pool_create(true)
												: value->pool;
}

Value *
value_with_stacks(const Value *value, Pool *pool, StackList stacks)
{
	Value *pooled = palloc(sizeof(Value));

	Assert(pool->details);
	*pooled = *value;
	pooled->form = VALUE_POOLED;
	pooled->pool = pool;
	pooled->parts = (PartList){0};
	pooled->rest = NULL;
	pooled->unions = NULL;
	pooled->stacks = stacks;
	pooled->stored = with_dictionary(value, pool);
	return pooled;
}

Value *
value_pooled(const Value *value, Pool *pool)
{
	return value_with_stacks(value, pool, value_stacks(value, pool));
}

/* A thin value in the pooled form, or any other as it is. */
static const Value *
unless_thin(const Value *value)
{
	if (value->form != VALUE_THIN)
		return value;
	return value_pooled(value, usable_pool(value));
}

void
value_add_samples(const Value *value, Profile *into, const uint32 *nodes)
{
	const StackList *list = &value->stacks;
	const Profile *rest = value->profile;

	if (rest == NULL && value->stored)
		rest = stored_decode_rest(value->stored, list->weights,
								  list->link_nodes > 0);
	if (rest)
		copy_rest(into, rest, nodes);
	for (uint32 m = 0; into->detail == DETAIL_STACKS && m < into->metrics.count;
		 m++)
		stack_list_weigh(into, m, nodes, list->weights[m], list->count);
}

static Profile *
gather_pooled(const Value *value)
{
	const StackList *list = &value->stacks;
	uint32 *nodes = new_array(uint32, list->count + list->link_nodes);
	Profile *p = profile_from_summary(&value->summary);

	map_stacks(stack_map_copying(value->pool->symbols, p), list->nodes,
			   list->count + list->link_nodes, nodes);
	value_add_samples(value, p, nodes);
	return p;
}

Profile *
value_profile(const Value *value)
{
	switch (value->form)
	{
		case VALUE_PLAIN:
			return stored_decode(value->stored);
		case VALUE_DECODED:
			return value->profile;
		case VALUE_PARTS:
			return merge_profile(value);
		default:
			return gather_pooled(unless_thin(value));
	}
}

Profile *
value_decode(const Value *value)
{
	Profile *p = value_profile(value);

	return value->form == VALUE_PLAIN ? p : canonical_copy(p);
}

Profile *
value_samples(const Value *value)
{
	if (value->form == VALUE_THIN)
		return thin_decode_rest(with_dictionary(value, usable_pool(value)));
	if (value->form == VALUE_PLAIN && value->summary.detail == DETAIL_STACKS)
		return stored_decode_rest(value->stored, NULL, false);
	return value_decode(value);
}

bool
value_samples_may_have(const Value *value, Str text)
{
	if (value->form != VALUE_PLAIN && value->form != VALUE_THIN)
		return true;
	return stored_samples_spell(with_dictionary(value, usable_pool(value)),
								text);
}

Str
value_meta(const Value *value)
{
	const Profile *p;

	if (value_is_merge(value))
		return NO_STR;
	if (value->form == VALUE_PLAIN || value->form == VALUE_THIN)
		return stored_meta(with_dictionary(value, usable_pool(value)));
	p = value_samples(value);
	return string_at(p, p->meta);
}

void
value_add_stacks(const Value *value, Profile *into, const uint32 *targets)
{
	PartList parts = value_parts(value);

	if (value->form == VALUE_PLAIN || parts.count == 0)
		add_own_stacks(unless_thin(value), into, targets);
	else
		add_parts(value, parts, into, targets);
}

void
value_add_metric(const Value *value, uint32 metric, Profile *into,
				 uint32 target)
{
	uint32 targets[MAX_METRICS] = {0};

	for (uint32 m = 0; m < value->summary.metric_count; m++)
		targets[m] = m == metric ? target : NOT_FOUND;
	value_add_stacks(value, into, targets);
}

Profile *
value_one_metric(const Value *value, uint32 metric)
{
	Profile *p = profile_create(value->summary.format, DETAIL_STACKS);
	const MetricTotal *chosen = &value->summary.metrics[metric];

	p->extent = value->summary.extent;
	value_add_metric(value, metric, p,
					 profile_metric(p, chosen->name, chosen->unit));
	return p;
}
