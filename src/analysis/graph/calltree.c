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
		case GROUP_BY_FUNCTION:
		case GROUP_BY_STABLE:
			key = function_key(frame);
			if (!str_equal(string_at(p, frame->name), ANONYMOUS))
			{
				key.line = group_by == GROUP_BY_LINE ? frame->line : 0;
				key.column = 0;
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
	return compare_function_keys(p, a->key, b->key);
}

int
calltree_compare_groups(const CallTree *t, uint32 a, uint32 b)
{
	DECIDE_BY(
		group_compare(t->profile, &t->groups.items[a], &t->groups.items[b]));
	return COMPARE(a, b);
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

	for (uint32 n = 1; n < p->stacks.nodes.count; n++)
	{
		uint32 frame = p->stacks.nodes.items[n].frame;

		CHECK_FOR_INTERRUPTS();
		if (weighted[n] && keys[frame].name == NO_STRING)
			keys[frame] = group_key(p, frame_at(p, frame), group_by);
	}
	return keys;
}

static int
count_sides(const CallTree *t)
{
	return t->metric_b == NOT_FOUND ? 1 : 2;
}

/* The stacks that are in the profile itself, with one side's weights. */
static Outline
own_outline(const CallTree *t, int side)
{
	const Profile *p = t->profile;
	uint32 metric = side == SIDE_A ? t->metric : t->metric_b;
	const int64 *weights = p->metrics.items[metric].stack_weights;
	Outline own = count_sides(t) == 1
					  ? outline_of_marked(&p->stacks, t->weighted, weights)
					  : outline_of_weighted(&p->stacks, weights);

	own.side = side;
	return own;
}

/* Adds the profile's stacks to the groves, which the forest must keep. */
static void
pack_stacks(CallTree *t)
{
	t->packed = t->forest && t->forest->kept
					? t->forest->kept
					: packed_create(t->profile->stacks.nodes.count, 0);
	for (int side = SIDE_A; side < count_sides(t); side++)
	{
		Outline own = own_outline(t, side);

		packed_add(t->packed, &own, t->profile);
		outline_free(&own);
	}
}

/*
 * Like keys_of_frames(), for 'stable'.  Such a key depends on all stacks, since
 * they tell the builds apart, so the forest must keep its groves.
 */
static Frame *
stable_keys(CallTree *t)
{
	Profile *p = t->profile;
	Frame *keys = new_array(Frame, p->frames.keys.count);
	int64 bytes = 0;

	pack_stacks(t);
	for (uint32 i = 0; i < p->frames.keys.count; i++)
		count_frame_text(&bytes, p, frame_at(p, i));
	for (uint32 i = 0; i < p->frames.keys.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (packed_weighs_frame(t->packed, i))
			keys[i] = group_key(p, frame_at(p, i), GROUP_BY_STABLE);
	}
	strip_build_directories(p, t->packed, keys);
	return keys;
}

/* Makes room for the frames that the profile has gained. */
static void
see_frames(CallTree *t)
{
	uint32 needed = t->profile->frames.keys.count;

	if (t->group_of && needed <= t->frames_seen)
		return;
	needed = Max(needed, 2 * t->frames_seen);
	t->group_of =
		grow_array(t->group_of, sizeof(uint32), t->frames_seen, needed);
	while (t->frames_seen < needed)
		t->group_of[t->frames_seen++] = NOT_FOUND;
}

static void
group_frame(CallTree *t, uint32 number, Frame key)
{
	const Frame *frame = frame_at(t->profile, number);
	uint32 group = dict_add(&t->group_keys, &key, sizeof(Frame));

	CHECK_FOR_INTERRUPTS();
	if (group == t->groups.count)
		VECTOR_PUSH(t->groups) = group_begin(key, frame);
	else
		narrow_shown(&t->groups.items[group].shown, frame);
	t->group_of[number] = group;
	t->frames_grouped++;
}

static void
group_frames(CallTree *t, const Frame *keys)
{
	see_frames(t);
	for (uint32 i = 0; i < t->profile->frames.keys.count; i++)
	{
		if (keys[i].name != NO_STRING)
			group_frame(t, i, keys[i]);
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

static CallTree *
make_groups(Forest *forest, Profile *p, uint32 metric_a, uint32 metric_b,
			GroupBy group_by)
{
	CallTree *t = palloc0(sizeof(CallTree));
	uint32 stacks = p->stacks.nodes.count;
	bool *weighted = new_array(bool, stacks);
	uint32 metrics[] = {metric_a, metric_b};
	Frame *keys;

	t->forest = forest;
	t->profile = p;
	t->group_by = group_by;
	t->metric = metric_a;
	t->metric_b = metric_b;
	t->weighted = weighted;
	for (int side = SIDE_A; side <= SIDE_B && metrics[side] != NOT_FOUND;
		 side++)
	{
		const Metric *metric = &p->metrics.items[metrics[side]];

		t->negative |= metric->magnitude != metric->total;
		for (uint32 n = 0; n < stacks; n++)
			weighted[n] |= metric->stack_weights[n] != 0;
	}
	tree_mark_ancestors(&p->stacks, weighted);
	keys = group_by == GROUP_BY_STABLE ? stable_keys(t)
									   : keys_of_frames(p, weighted, group_by);
	group_frames(t, keys);
	pfree(keys);
	return t;
}

CallTree *
calltree_groups(Profile *p, uint32 metric_a, uint32 metric_b, GroupBy group_by)
{
	return make_groups(NULL, p, metric_a, metric_b, group_by);
}

static CallTree *
group_forest(Forest *forest, GroupBy group_by)
{
	return make_groups(forest, forest->profile, SIDE_A,
					   forest->side_count == 2 ? SIDE_B : NOT_FOUND, group_by);
}

CallTree *
calltree_of_forest(Forest *forest, GroupBy group_by)
{
	if (group_by == GROUP_BY_STABLE)
		forest_keep(forest);
	return group_forest(forest, group_by);
}

void
calltree_drop_lines(CallTree *t)
{
	if (t->forest && t->group_by != GROUP_BY_LINE)
		t->forest->drops_lines = true;
}

/* Puts all stacks of the forest in the profile, and makes the groups anew. */
static void
calltree_unite(CallTree *t)
{
	if (t->forest == NULL || t->forest->groves.count == 0)
		return;
	forest_unite(t->forest);
	*t = *group_forest(t->forest, t->group_by);
}

static void
group_new_frame(CallTree *t, uint32 frame)
{
	group_frame(
		t, frame,
		group_key(t->profile, frame_at(t->profile, frame), t->group_by));
}

static void
group_outline(CallTree *t, const Outline *outline)
{
	const uint32 *frames = outline->frames;
	const uint32 *group_of;

	see_frames(t);
	if (t->frames_grouped == t->profile->frames.keys.count)
		return;
	group_of = t->group_of;
	for (uint32 n = ROOT + 1, count = outline->count; n < count; n++)
	{
		if (unlikely(group_of[frames[n]] == NOT_FOUND) &&
			outline_has_weight(outline, n))
			group_new_frame(t, frames[n]);
	}
}

void
calltree_pass(Outline outline, void *arg)
{
	const CallTreePass *pass = arg;

	group_outline(pass->tree, &outline);
	pass->reader(&outline, pass->arg);
	outline_free(&outline);
}

bool
calltree_read(CallTree *t, OutlineReader reader, void *arg)
{
	CallTreePass pass = {t, reader, arg};

	if (t->forest &&
		!forest_read(t->forest, (OutlineTaker){calltree_pass, &pass}))
	{
		calltree_unite(t);
		return false;
	}
	for (int side = SIDE_A; side < count_sides(t); side++)
	{
		Outline own = own_outline(t, side);

		reader(&own, arg);
	}
	return true;
}

Packed *
calltree_packed(CallTree *t)
{
	if (t->forest && !forest_keep(t->forest))
		*t = *group_forest(t->forest, t->group_by);
	if (t->packed == NULL)
		pack_stacks(t);
	see_frames(t);
	for (uint32 i = 0; i < t->profile->frames.keys.count; i++)
	{
		if (t->group_of[i] == NOT_FOUND && packed_weighs_frame(t->packed, i))
			group_new_frame(t, i);
	}
	return t->packed;
}

void
calltree_grow(CallTree *t)
{
	calltree_unite(t);
	group_stacks(t);
	t->self = new_array(Weights, t->tree.nodes.count);
	for (uint32 n = 0; n < t->profile->stacks.nodes.count; n++)
	{
		CHECK_FOR_INTERRUPTS();
		weights_add(&t->self[t->node_of[n]], calltree_stack_weights(t, n));
	}
	sum_totals(t);
}

CallTree *
calltree_build(Profile *p, uint32 metric_a, uint32 metric_b, GroupBy group_by)
{
	CallTree *t = calltree_groups(p, metric_a, metric_b, group_by);

	calltree_grow(t);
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
calltree_compare_nodes(uint32 a, uint32 b, const void *tree)
{
	const CallTree *t = tree;

	return calltree_compare_groups(t, t->tree.nodes.items[a].frame,
								   t->tree.nodes.items[b].frame);
}

uint32 *
calltree_alphabetical(const CallTree *t)
{
	uint32 count;

	return tree_depth_first(&t->tree, NULL, calltree_compare_nodes, t, &count);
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
