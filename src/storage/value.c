/*
 * value.c
 *		A profile in whichever form it happens to be.
 */
#include "storage/value.h"

#include "storage/copy.h"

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
	const Stored *header = open_after_prefix(bytes);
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
		default:
			return decoded_into_pool(value, pool);
	}
}

Value *
value_pooled(const Value *value, Pool *pool)
{
	Value *pooled = palloc(sizeof(Value));

	Assert(pool->details);
	*pooled = *value;
	pooled->form = VALUE_POOLED;
	pooled->pool = pool;
	pooled->stacks = value_stacks(value, pool);
	if (value->form == VALUE_THIN)
	{
		Stored *stored = palloc(sizeof(Stored));

		*stored = *value->stored;
		stored->dictionary = pool_symbols(pool, &value->symbols)->dictionary;
		pooled->stored = stored;
	}
	return pooled;
}

/* A thin value in the pooled form, or any other as it is. */
static const Value *
unless_thin(const Value *value)
{
	if (value->form != VALUE_THIN)
		return value;
	return value_pooled(value, value->pool->changing ? pool_create(true)
													 : value->pool);
}

static Profile *
gather_pooled(const Value *value)
{
	const StackList *list = &value->stacks;
	uint32 *nodes = new_array(uint32, list->count + list->link_nodes);
	const Profile *rest = value->profile;
	Profile *p = profile_from_summary(&value->summary);

	if (rest == NULL && value->stored)
		rest = stored_decode_rest(value->stored, list->weights,
								  list->link_nodes > 0);
	map_stacks(stack_map_copying(value->pool->symbols, p), list->nodes,
			   list->count + list->link_nodes, nodes);
	if (rest)
		copy_rest(p, rest, nodes);
	for (uint32 m = 0; p->detail == DETAIL_STACKS && m < p->metrics.count; m++)
		stack_list_weigh(p, m, nodes, list->weights[m], list->count);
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

const Profile *
value_samples(const Value *value)
{
	if (value->form != VALUE_THIN)
		return value_decode(value);
	value = unless_thin(value);
	return stored_decode_rest(value->stored, value->stacks.weights,
							  value->stacks.link_nodes > 0);
}

bool
value_samples_may_have(const Value *value, Str text)
{
	if (value->form != VALUE_PLAIN && value->form != VALUE_THIN)
		return true;
	return stored_samples_spell(unless_thin(value)->stored, text);
}

void
value_add_stacks(const Value *value, Profile *into, const uint32 *targets)
{
	uint32 metrics = value->summary.metric_count;
	const Profile *from;
	StackList list;
	uint32 *nodes;

	if (value->form == VALUE_PLAIN)
	{
		stored_add_stacks(value->stored, into, targets);
		return;
	}
	value = unless_thin(value);
	from = value->form == VALUE_POOLED ? value->pool->symbols : value->profile;
	list = value->form == VALUE_POOLED ? value->stacks : list_own_nodes(value);
	nodes = new_array(uint32, list.count);
	map_stacks(stack_map_create(from, into, false, (StackRule){0}), list.nodes,
			   list.count, nodes);
	for (uint32 m = 0; m < metrics; m++)
	{
		if (targets[m] != NOT_FOUND)
			stack_list_weigh(into, targets[m], nodes, list.weights[m],
							 list.count);
	}
}

void
value_add_metric(const Value *value, uint32 metric, Profile *into,
				 uint32 target)
{
	uint32 targets[MAX_METRICS];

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
