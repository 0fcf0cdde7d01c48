/*
 * restack.c
 *		Applies a rule to a value's stacks, at once or when they are needed.
 */
#include "storage/restack.h"

static Value *
map_value(const Value *value, Pool *pool, StackMap *map)
{
	Value *result;

	if (map && !map->rule.expand && value->form == VALUE_PARTS)
		return value_merge_pooled(value, pool, map->rule);
	result = value_pooled(value, pool);
	if (map)
		result->stacks = pool_map_stacks(pool, map, result->stacks);
	return result;
}

static Value *
restack_now(const Value *value, Pool *pool, StackMap *map)
{
	Value *result = map_value(value, pool, map);
	StackList *list = &result->stacks;
	MetricTotal *metrics = new_array(MetricTotal, value->summary.metric_count);
	bool negative = false;

	for (uint32 m = 0; m < value->summary.metric_count; m++)
	{
		const int64 *weights = list->weights[m];
		uint64 total = 0;

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < list->count; i++)
		{
			total += list->nodes[i] == DROPPED ? 0 : weights[i];
			negative |= weights[i] < 0;
		}
		metrics[m] = value->summary.metrics[m];
		metrics[m].total = (int64) total;
	}
	result->summary.metrics = metrics;

	/*
	 * If stacks of weight 5 and -3 became one, it weighs 2 and no longer counts
	 * as negative.  Building the profile adds such stacks together.
	 */
	return negative ? value_of_profile(value_profile(result)) : result;
}

Value *
restack(const Value *value, Pool *pool, StackMap *map)
{
	Value *result;

	if (map && map->rule.expand)
		return restack_now(value_settle(value), pool, map);
	if (value->form != VALUE_PARTS && value->form != VALUE_DEFERRED)
		return restack_now(value, pool, map);
	result = palloc(sizeof(Value));
	*result =
		map ? (Value){VALUE_DEFERRED,
					  value->summary,
					  .pool = pool,
					  .rest = value,
					  .map = map,
					  .totals = new_array(DeferredTotal, value->summary.metric_count)}
			: *value;
	return result;
}

/* Like pool_enter(), for a pool that may have had an error meanwhile. */
static MemoryContext
deferred_enter(const Value *value)
{
	if (value->pool->changing)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("an earlier error has left this profile unfinished"));
	return pool_enter(value->pool);
}

/* A chain is as long as the calls that made it were deep. */
/* NOLINTBEGIN(misc-no-recursion) */
const Value *
value_settle(const Value *value)
{
	if (value == NULL || value->form != VALUE_DEFERRED)
		return value;
	pool_leave(value->pool, deferred_enter(value));
	return restack_now(value_settle(value->rest), value->pool, value->map);
}
/* NOLINTEND(misc-no-recursion) */

/*
 * A rule caches its answers by the strings of its pool, so the frames go there
 * and back.
 */
OutlineRules
outline_rules(const Value *value, Profile *p)
{
	OutlineRules rules = {0};

	for (; value && value->form == VALUE_DEFERRED; value = value->rest)
	{
		Profile *pooled = value->pool->symbols;

		VECTOR_PUSH(rules) = (OutlineRule){
			value, stack_map_create(p, pooled, false, value->map->rule),
			stack_map_create(pooled, p, false, (StackRule){0})};
	}
	return rules;
}

int64
outline_rules_apply(OutlineRules rules, Outline *outline)
{
	int64 total = outline_total(outline, ROOT);

	for (uint32 i = rules.count; i-- > 0;)
	{
		const OutlineRule *rule = &rules.items[i];
		MemoryContext caller = deferred_enter(rule->value);
		bool needs_pruning = map_outline(rule->there, outline);

		pool_leave(rule->value->pool, caller);
		if (needs_pruning)
		{
			Outline pruned = outline_pruned(outline);

			outline_free(outline);
			*outline = pruned;
		}
		map_outline(rule->back, outline);
	}
	return total - outline_total(outline, ROOT);
}

void
outline_rules_free(OutlineRules rules)
{
	for (uint32 i = 0; i < rules.count; i++)
	{
		stack_map_free(rules.items[i].there);
		stack_map_free(rules.items[i].back);
	}
}
