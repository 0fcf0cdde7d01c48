/*
 * name_rules.c
 *		The rules for stacks that choose frames by their names.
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
