/*
 * trim.c
 *		Cuts a flame graph down to what a picture of a fair size can hold.
 *
 * Boxes are taken in order of worth() until their size in the scene reaches the
 * budget.  No child is worth more than its parent, so the boxes taken form a
 * tree.
 */
#include "svg/trim.h"

#include "common/hashfn.h"

#include "svg/text.h"

/* With the still picture and the script, this makes under a megabyte. */
#define BUDGET 600000

/*
 * Estimates of the bytes that scene_json.c writes for each item.  A branch
 * includes its share of an (other).
 */
#define CONTINUATION_BYTES 5
#define BRANCH_BYTES 20
#define TIMED_BRANCH_BYTES 36
#define FACE_BYTES 28

/* Each has rows of its own, which a browser must draw. */
#define MAX_THREADS 200

/* What boxes are sorted by. */
typedef struct Rank
{
	double worth;
	uint32 tiebreak;
} Rank;

typedef struct Trim
{
	const FlameGraph *graph;
	const Box *boxes;
	uint32 *next; /* by box, the one after its descendants */
	bool *kept;
} Trim;

Room
svg_room(void)
{
	return (Room){BUDGET, CONTINUATION_BYTES, BRANCH_BYTES};
}

bool
svg_continues_parent(const Box *boxes, uint32 number)
{
	const Box *box = &boxes[number];
	const Box *parent = &boxes[box->parent];

	return number > 0 && box_width(box) == box_width(parent) &&
		   box->start == parent->start && box->end == parent->end;
}

static int
compare_ranks(uint32 a, uint32 b, const void *arg)
{
	const Rank *ranks = arg;

	DECIDE_BY(COMPARE(ranks[b].worth, ranks[a].worth));
	DECIDE_BY(COMPARE(ranks[a].tiebreak, ranks[b].tiebreak));
	return COMPARE(a, b);
}

/*
 * Most boxes weigh a single sample, so there are many ties.  They are broken by
 * a hash, so that the cut falls evenly on all parts of the graph.  A box of the
 * same worth as its parent shares the parent's hash, so chains stay whole.
 * The hash is of its place, which unlike its number does not depend on how much
 * of the call tree was built.
 */
static Rank *
rank_boxes(const FlameGraph *graph)
{
	Rank *ranks = new_array(Rank, graph->boxes.count);

	for (uint32 i = 0; i < graph->boxes.count; i++)
	{
		const Box *box = &graph->boxes.items[i];
		int64 place[] = {box->start, box->depth};

		CHECK_FOR_INTERRUPTS();
		ranks[i].worth =
			box_worth(box_width(box), box->depth, graph->options.inverted);
		if (ranks[i].worth == ranks[box->parent].worth)
			ranks[i].tiebreak = ranks[box->parent].tiebreak;
		else
			ranks[i].tiebreak =
				hash_bytes((const unsigned char *) place, sizeof(place));
	}
	return ranks;
}

/* The bytes of a string, unless they have been counted. */
static size_t
count_once(const Profile *p, bool *counted, StringId id)
{
	size_t bytes = counted[id] ? 0 : Min(string_at(p, id).len, MAX_TEXT_BYTES);

	counted[id] = true;
	return bytes;
}

static void
choose(Trim *trim)
{
	const FlameGraph *graph = trim->graph;
	const Profile *p = graph->tree->profile;
	const uint32 *order =
		sorted_ids(graph->boxes.count, compare_ranks, rank_boxes(graph));
	bool *has_face = new_array(bool, graph->tree->groups.count);
	bool *counted = new_array(bool, p->strings.keys.count + 1);
	size_t branch_bytes = graph->is_timed ? TIMED_BRANCH_BYTES : BRANCH_BYTES;
	size_t bytes = 0;
	int threads = 0;

	trim->kept = new_array(bool, graph->boxes.count);
	for (uint32 i = 0; i < graph->boxes.count && bytes < BUDGET; i++)
	{
		const Box *box = &trim->boxes[order[i]];
		const Frame *frame = box_frame(graph, box);

		CHECK_FOR_INTERRUPTS();
		if ((i > 0 && !trim->kept[box->parent]) ||
			(box->kind == BOX_THREAD && ++threads > MAX_THREADS))
			continue;
		trim->kept[order[i]] = true;
		bytes += svg_continues_parent(trim->boxes, order[i])
					 ? CONTINUATION_BYTES
					 : branch_bytes;
		if (!has_face[box->group])
			bytes += FACE_BYTES + count_once(p, counted, frame->name) +
					 count_once(p, counted, frame->file) +
					 count_once(p, counted, frame->module);
		has_face[box->group] = true;
	}
}

/* Threads that are kept come first, and of those the one with most boxes. */
static int
compare_threads(uint32 a, uint32 b, const void *arg)
{
	const Trim *trim = arg;

	DECIDE_BY(COMPARE(trim->kept[b], trim->kept[a]));
	DECIDE_BY(COMPARE(trim->next[b] - b, trim->next[a] - a));
	return COMPARE(a, b);
}

/* Adds a box that goes to the (other) just before it, or to a new one. */
static void
add_to_other(FlameGraph *out, const Box *box, uint32 parent, uint32 label)
{
	Box *other = &VECTOR_LAST(out->boxes);

	if (other->kind != BOX_OTHER || other->parent != parent)
	{
		other = &VECTOR_PUSH(out->boxes);
		*other = (Box){.parent = parent,
					   .group = label,
					   .depth = box->depth,
					   .kind = BOX_OTHER,
					   .start = box->start};
	}
	other->end = box->end;
	weights_add(&other->total, box->total);
	other->self = other->total;
}

static FlameGraph *
copy_kept(const Trim *trim)
{
	const FlameGraph *graph = trim->graph;
	FlameGraph *out = new_array(FlameGraph, 1);
	uint32 label = calltree_add_label(graph->tree, OTHER_NAME);
	uint32 *moved_to = new_array(uint32, graph->boxes.count);
	VECTOR(uint32) tops = {0};

	*out = (FlameGraph){graph->tree, graph->options, graph->is_timed};
	VECTOR_PUSH(out->boxes) = trim->boxes[0];
	for (uint32 i = 1; i < graph->boxes.count; i = trim->next[i])
		VECTOR_PUSH(tops) = i;
	if (graph->options.layout == LAYOUT_CALL_ORDER && tops.count > 1)
		sort_ids(tops.items, tops.count, compare_threads, trim);

	for (uint32 top = 0; top < tops.count; top++)
		for (uint32 i = tops.items[top]; i < trim->next[tops.items[top]];
			 i = trim->kept[i] ? i + 1 : trim->next[i])
		{
			Box box = trim->boxes[i];

			CHECK_FOR_INTERRUPTS();
			box.parent = moved_to[box.parent];
			moved_to[i] = out->boxes.count;
			if (trim->kept[i])
				VECTOR_PUSH(out->boxes) = box;
			else
				add_to_other(out, &box, box.parent, label);
		}
	return out;
}

FlameGraph *
svg_trim(const FlameGraph *graph)
{
	Trim trim = {graph, graph->boxes.items,
				 new_array(uint32, graph->boxes.count)};

	for (uint32 i = graph->boxes.count; i-- > 0;)
	{
		uint32 *parents_next = &trim.next[trim.boxes[i].parent];

		CHECK_FOR_INTERRUPTS();
		trim.next[i] = Max(trim.next[i], i + 1);
		*parents_next = Max(*parents_next, trim.next[i]);
	}
	choose(&trim);
	return copy_kept(&trim);
}
