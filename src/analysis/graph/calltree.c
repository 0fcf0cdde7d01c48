/*
 * calltree.c
 *		The call tree of one metric, with frames grouped as group_by says.
 */
#include "analysis/graph/calltree.h"

#include "analysis/identity/builds.h"
#include "analysis/identity/stable.h"

Frame
group_key(Profile *p, const Frame *frame, GroupBy group_by)
{
	Frame key = {.name = frame->name};

	switch (group_by)
	{
		case GROUP_BY_NAME:
			break;
		case GROUP_BY_LINE:
			key.line = frame->line;
			/* FALLTHROUGH */
		case GROUP_BY_FUNCTION:
		case GROUP_BY_STABLE:
			key.file = frame->file;
			if (frame->file == NO_STRING)
				key.module = frame->module;
			if (str_equal(string_at(p, frame->name), ANONYMOUS))
			{
				key.line = frame->line;
				key.column = frame->column;
			}
			break;
		case GROUP_BY_FILE:
			key.name = key.file = frame->file;
			break;
		case GROUP_BY_MODULE:
			key.name = key.module = frame->module;
			break;
	}
	if (group_by == GROUP_BY_STABLE)
		key = stable_key(p, key);
	if (key.name == NO_STRING)
		key.name = profile_name(p, UNKNOWN_NAME);
	return key;
}

Group
group_begin(Frame key, const Frame *frame)
{
	Group group = {.key = key, .shown = key};

	group.shown.file = frame->file;
	group.shown.module = frame->module;
	group.shown.in_app = frame->in_app;
	return group;
}

void
group_narrow(Frame *shown, const Frame *frame)
{
	if (shown->file != frame->file)
		shown->file = NO_STRING;
	if (shown->module != frame->module)
		shown->module = NO_STRING;
	if (shown->in_app != frame->in_app)
		shown->in_app = IN_APP_UNKNOWN;
}

void
group_end(Group *group)
{
	if (group->shown.file == NO_STRING)
		group->shown.file = group->key.file;
	if (group->shown.module == NO_STRING)
		group->shown.module = group->key.module;
}

int
group_compare(const Profile *p, const Group *a, const Group *b)
{
	DECIDE_BY(compare_strings(p, a->key.name, b->key.name));
	DECIDE_BY(compare_strings(p, a->key.file, b->key.file));
	DECIDE_BY(compare_strings(p, a->key.module, b->key.module));
	DECIDE_BY(COMPARE(a->key.line, b->key.line));
	return COMPARE(a->key.column, b->key.column);
}

static int
compare_groups(uint32 a, uint32 b, const void *arg)
{
	const CallTree *t = arg;

	DECIDE_BY(
		group_compare(t->profile, &t->groups.items[a], &t->groups.items[b]));
	return COMPARE(a, b);
}

void
calltree_rank(CallTree *t)
{
	uint32 *order = sorted_ids(t->groups.count, compare_groups, t);

	for (uint32 i = 0; i < t->groups.count; i++)
		t->groups.items[order[i]].rank = i;
	pfree(order);
}

uint32
calltree_add_label(CallTree *t, Str name)
{
	Frame label = {.name = profile_name(t->profile, name)};

	VECTOR_PUSH(t->groups) = (Group){.key = label, .shown = label};
	return t->groups.count - 1;
}

/* By frame, its key if it is in a stack that has weight, else zeros. */
static Frame *
keys_of_frames(Profile *p, const bool *weighted, GroupBy group_by)
{
	Frame *keys = new_array(Frame, p->frames.keys.count);
	int64 bytes = 0;

	if (group_by == GROUP_BY_STABLE)
		for (uint32 i = 0; i < p->frames.keys.count; i++)
			count_frame_text(&bytes, p, frame_at(p, i));
	for (uint32 n = 1; n < p->stacks.nodes.count; n++)
	{
		uint32 frame = p->stacks.nodes.items[n].frame;

		CHECK_FOR_INTERRUPTS();
		if (weighted[n] && keys[frame].name == NO_STRING)
			keys[frame] = group_key(p, frame_at(p, frame), group_by);
	}
	return keys;
}

static void
group_frames(CallTree *t, const Frame *keys)
{
	Profile *p = t->profile;
	Dict numbers = {0};

	t->group_of = new_array(uint32, p->frames.keys.count);
	for (uint32 i = 0; i < p->frames.keys.count; i++)
	{
		uint32 group = NOT_FOUND;

		CHECK_FOR_INTERRUPTS();
		if (keys[i].name != NO_STRING)
			group = dict_add(&numbers, &keys[i], sizeof(Frame));
		if (group == t->groups.count)
			VECTOR_PUSH(t->groups) = group_begin(keys[i], frame_at(p, i));
		else if (group != NOT_FOUND)
			group_narrow(&t->groups.items[group].shown, frame_at(p, i));
		t->group_of[i] = group;
	}
	for (uint32 i = 0; i < t->groups.count; i++)
		group_end(&t->groups.items[i]);
}

static void
group_stacks(CallTree *t)
{
	const Tree *stacks = &t->profile->stacks;
	bool collapse = calltree_collapses(t);

	tree_init(&t->tree);
	t->node_of = new_array(uint32, stacks->nodes.count);
	for (uint32 n = 1; n < stacks->nodes.count; n++)
	{
		uint32 parent = t->node_of[stacks->nodes.items[n].parent];
		uint32 group = t->group_of[stacks->nodes.items[n].frame];

		CHECK_FOR_INTERRUPTS();
		if (!t->weighted[n])
			continue;
		if (collapse && parent != ROOT &&
			t->tree.nodes.items[parent].frame == group)
			t->node_of[n] = parent;
		else
			t->node_of[n] = tree_child(&t->tree, parent, group);
	}
}

static void
sum_totals(CallTree *t)
{
	t->total = new_array(Weights, t->tree.nodes.count);
	for (uint32 n = t->tree.nodes.count; n-- > 0;)
	{
		CHECK_FOR_INTERRUPTS();
		weights_add(&t->total[n], t->self[n]);
		if (n != ROOT)
			weights_add(&t->total[t->tree.nodes.items[n].parent], t->total[n]);
	}
}

CallTree *
calltree_groups(Profile *p, uint32 metric_a, uint32 metric_b, GroupBy group_by)
{
	CallTree *t = palloc0(sizeof(CallTree));
	uint32 stacks = p->stacks.nodes.count;
	bool *weighted = new_array(bool, stacks);
	const Metric *metrics[2] = {
		&p->metrics.items[metric_a],
		metric_b == NOT_FOUND ? NULL : &p->metrics.items[metric_b]};
	Frame *keys;

	t->profile = p;
	t->group_by = group_by;
	t->metric = metric_a;
	t->metric_b = metric_b;
	t->weighted = weighted;
	for (int side = 0; side < 2 && metrics[side]; side++)
	{
		t->negative |= metrics[side]->magnitude != metrics[side]->total;
		for (uint32 n = 0; n < stacks; n++)
			weighted[n] |= metrics[side]->stack_weights[n] != 0;
	}
	tree_mark_ancestors(&p->stacks, weighted);
	keys = keys_of_frames(p, weighted, group_by);
	if (group_by == GROUP_BY_STABLE)
		strip_build_directories(p, metrics, keys);
	group_frames(t, keys);
	pfree(keys);
	calltree_rank(t);
	return t;
}

CallTree *
calltree_build(Profile *p, uint32 metric_a, uint32 metric_b, GroupBy group_by)
{
	CallTree *t = calltree_groups(p, metric_a, metric_b, group_by);

	group_stacks(t);
	t->self = new_array(Weights, t->tree.nodes.count);
	for (uint32 n = 0; n < p->stacks.nodes.count; n++)
	{
		CHECK_FOR_INTERRUPTS();
		weights_add(&t->self[t->node_of[n]], calltree_stack_weights(t, n));
	}
	sum_totals(t);
	return t;
}

void
calltree_invert(CallTree *t)
{
	const TreeNode *nodes = t->tree.nodes.items;
	uint32 count = t->tree.nodes.count;
	const Weights *self = t->self;
	uint32 *turned = new_array(uint32, count);
	uint64 frames = 0;

	for (uint32 n = 0; n < count; n++)
		frames += weights_are_zero(self[n]) ? 0 : nodes[n].depth;
	check_limit(frames, MAX_ITEMS, "number of frames in the inverted stacks");

	tree_init(&t->tree);
	for (uint32 stack = 0; stack < count; stack++)
	{
		CHECK_FOR_INTERRUPTS();
		if (weights_are_zero(self[stack]))
			continue;
		for (uint32 n = stack; n != ROOT; n = nodes[n].parent)
			turned[stack] = tree_child(&t->tree, turned[stack], nodes[n].frame);
	}
	t->self = new_array(Weights, t->tree.nodes.count);
	for (uint32 n = 0; n < count; n++)
		weights_add(&t->self[turned[n]], self[n]);
	sum_totals(t);
	t->node_of = NULL;
}

int
calltree_compare_ranks(uint32 a, uint32 b, const void *tree)
{
	const CallTree *t = tree;

	return COMPARE(t->groups.items[t->tree.nodes.items[a].frame].rank,
				   t->groups.items[t->tree.nodes.items[b].frame].rank);
}

uint32 *
calltree_alphabetical(const CallTree *t)
{
	uint32 count;

	return tree_depth_first(&t->tree, NULL, calltree_compare_ranks, t, &count);
}

void
refuse_negative(Str metric, const char *action)
{
	ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("cannot %s metric \"%s\", which has negative weights",
				   action, str_for_message(metric)),
			errdetail("A part would weigh more than the whole."),
			errhint("profile_top() and profile_stacks() list such weights."));
}

void
calltree_require_positive(const CallTree *t, const char *action)
{
	const Profile *p = t->profile;

	if (t->negative)
		refuse_negative(string_at(p, p->metrics.items[t->metric].name), action);
}
