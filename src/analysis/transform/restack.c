/*
 * restack.c
 *		Applies a rule to a value's stacks; and the rules that choose by name.
 */
#include "analysis/transform/transform.h"

#include "analysis/graph/function.h"

#define ANSWER_NO 1
#define ANSWER_YES 2

bool
matcher_matches(Matcher *m, const Profile *p, StringId id)
{
	uint32 answer;

	if (m->test.matches == NULL)
		return false;
	answer = memo_get(&m->answers, id);
	if (answer == NOT_KNOWN)
		answer = memo_set(&m->answers, id,
						  m->test.matches(string_at(p, id), m->test.arg)
							  ? ANSWER_YES
							  : ANSWER_NO);
	return answer == ANSWER_YES;
}

static Value *
map_value(const Value *value, Pool *pool, StackMap *map)
{
	Value *result;

	if (map && value->form == VALUE_PARTS)
		return value_merge_pooled(value, pool, map->rule);
	result = value_pooled(value, pool);
	if (map)
		result->stacks = pool_map_stacks(pool, map, result->stacks);
	return result;
}

Value *
restack(const Value *value, Pool *pool, StackMap *map)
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

typedef struct FilterRule
{
	Matcher focus;
	Matcher ignore;
	Matcher hide;
	InApp hide_in_app;
} FilterRule;

static uint32
judge_by_filter(Profile *p, Frame *frame, void *state)
{
	FilterRule *rule = state;
	uint32 verdict = 0;

	if (matcher_matches(&rule->focus, p, frame->name))
		verdict |= FRAME_IN_FOCUS;
	if (matcher_matches(&rule->ignore, p, frame->name))
		verdict |= FRAME_IGNORED;
	if (matcher_matches(&rule->hide, p, frame->name) ||
		(frame->in_app != IN_APP_UNKNOWN && frame->in_app == rule->hide_in_app))
		verdict |= FRAME_HIDDEN;
	return verdict;
}

StackRule
filter_rule(FrameFilter filter)
{
	FilterRule *rule = new_array(FilterRule, 1);

	*rule = (FilterRule){
		{filter.focus}, {filter.ignore}, {filter.hide}, filter.hide_in_app};
	return (StackRule){judge_by_filter, rule,
					   filter.focus.matches ? FOCUS_STACKS : FOCUS_NONE};
}

static uint32
judge_by_function(Profile *p, Frame *frame, void *state)
{
	return is_function(state, p, frame) ? FRAME_IN_FOCUS : 0;
}

StackRule
calls_rule(Focus focus, Str name, Str file)
{
	return (StackRule){judge_by_function, function_search(name, file), focus};
}
