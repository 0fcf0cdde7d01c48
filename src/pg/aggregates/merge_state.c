/*
 * merge_state.c
 *		The state of the aggregates that sum by stack, and its parallel support.
 */
#include "pg/aggregates/merge_state.h"

#include "libpq/pqformat.h"
#include "nodes/pg_list.h"
#include "utils/memutils.h"

#include "analysis/graph/calltree.h"
#include "pg/datum/lazy.h"
#include "storage/parcel.h"

/*
 * Upper bounds on a pool's memory for each item, with its hash tables and room
 * to grow.
 */
#define BYTES_PER_NODE 128
#define BYTES_PER_STRING_BYTE 2

static const char *const option_names[] = {"grain", "metric", "scale_by",
										   "metric"};

static uint64
count_string_once(const Profile *p, StringId id, bool *counted)
{
	bool is_new = !counted[id];

	counted[id] = true;
	return is_new ? string_at(p, id).len * BYTES_PER_STRING_BYTE : 0;
}

/* The most that a pool would take for the marked nodes alone. */
static uint64
bytes_for_nodes(const Profile *p, const bool *marked)
{
	bool *counted = new_array(bool, p->strings.keys.count + 1);
	uint64 bytes = 0;

	for (uint32 n = ROOT + 1; n < p->stacks.nodes.count; n++)
	{
		const Frame *frame = frame_at(p, p->stacks.nodes.items[n].frame);

		CHECK_FOR_INTERRUPTS();
		if (marked[n])
			bytes += BYTES_PER_NODE +
					 count_string_once(p, frame->name, counted) +
					 count_string_once(p, frame->file, counted) +
					 count_string_once(p, frame->module, counted);
	}
	pfree(counted);
	return bytes;
}

/*
 * Whether the merges still need so much of the pool that a new one might be no
 * smaller.
 */
static bool
pool_is_needed(Pool *pool, List *merges)
{
	const Tree *tree = &pool->symbols->stacks;
	bool *marked = new_array(bool, tree->nodes.count);
	uint64 needed;
	ListCell *cell;

	foreach (cell, merges)
		merge_mark_stacks(lfirst(cell), pool, marked);
	tree_mark_ancestors(tree, marked);
	needed = bytes_for_nodes(pool->symbols, marked);
	pfree(marked);
	return needed > MemoryContextMemAllocated(pool->context, false);
}

/* The merges of all groups that are not finished. */
static List *
open_merges(const Site *site)
{
	List *merges = NIL;
	dlist_iter group;

	dlist_foreach(group, (dlist_head *) site->extra)
	{
		MergeState *state =
			dlist_container(MergeState, among_groups, group.cur);

		for (int side = SIDE_A; side <= SIDE_B; side++)
		{
			if (state->sides[side])
				merges = lappend(merges, state->sides[side]);
		}
	}
	return merges;
}

/*
 * An aggregate cannot simply drop a full pool as other functions do, since its
 * unfinished groups point into it.  Their stacks are copied to a new pool,
 * which leaves out those of finished groups and of rows that the query skipped.
 * Their parts are copied too, or are added up if they take too much memory.
 */
static void
tidy_pool(Site *site, List *merges)
{
	bool holds_too_much = site_holds_too_much(site);
	Pool *pool = site->pool;
	Size held = 0;
	ListCell *cell;

	foreach (cell, merges)
		held += merge_held_bytes(lfirst(cell));
	if (holds_too_much && held > site_room_for_parts(site) / 2)
	{
		foreach (cell, merges)
			merge_sum_parts(lfirst(cell), pool);
	}
	if (!pool_is_needed(pool, merges) || holds_too_much)
	{
		StackMap *map;

		pool = pool_create(false);
		map = stack_map_copying(site->pool->symbols, pool->symbols);
		foreach (cell, merges)
			merge_move(lfirst(cell), map, pool);
		stack_map_free(map);
	}
	site_use_pool(site, pool);
}

static void
end_group(void *state)
{
	dlist_delete(&((MergeState *) state)->among_groups);
}

static MergeState *
begin_group(FunctionCallInfo fcinfo, const Str *options)
{
	MemoryContext caller = MemoryContextSwitchTo(state_context(fcinfo));
	MergeState *state = new_array(MergeState, 1);

	for (int i = 0; i < OPTION_COUNT; i++)
		state->options[i] = copy_str(options[i]);
	state->context = MemoryContextSwitchTo(caller);
	state->site = site_of(fcinfo, false);
	site_begin_merge(state->site);
	if (state->site->extra == NULL)
		state->site->extra =
			MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(dlist_head));

	/*
	 * The state's memory context is a descendant of fn_mcxt, so the state is
	 * removed before the list is freed.
	 */
	dlist_push_head(state->site->extra, &state->among_groups);
	state->at_end = (MemoryContextCallback){end_group, state};
	MemoryContextRegisterResetCallback(state->context, &state->at_end);
	return state;
}

MergeState *
merge_state_for(FunctionCallInfo fcinfo, const Str *options)
{
	MergeState *state = arg_state(fcinfo, 0);

	if (state == NULL)
		state = begin_group(fcinfo, options);
	for (int i = 0; i < OPTION_COUNT; i++)
	{
		Str first = state->options[i];

		if (!str_equal(first, options[i]) ||
			(first.data == NULL) != (options[i].data == NULL))
			option_differs(option_names[i]);
	}
	if (unlikely(site_is_full(state->site)))
		tidy_pool(state->site, open_merges(state->site));
	return state;
}

Merge *
merge_of_side(MergeState *state, int side)
{
	if (state->sides[side] == NULL)
		state->sides[side] =
			merge_create(state->context, state->options[OPTION_METRIC]);
	return state->sides[side];
}

Datum
add_to_side(FunctionCallInfo fcinfo, const Str *options, int side,
			const Value *value)
{
	MergeState *state;

	if (value == NULL)
		return state_datum(fcinfo, arg_state(fcinfo, 0));
	state = merge_state_for(fcinfo, options);
	merge_add_value(merge_of_side(state, side), state->site->pool, value);
	PG_RETURN_POINTER(state);
}

Value *
result_of_side(const MergeState *state, int side)
{
	return state->sides[side]
			   ? merge_result(state->sides[side], state->site->pool)
			   : NULL;
}

/* Like send_str(), of bytes that are joined in the message itself. */
static void
send_sum(StringInfo message, const Value *sum)
{
	Parcel parcel = value_parcel(sum);

	pq_sendint32(message, parcel.size + 1);
	enlargeStringInfo(message, (int) parcel.size);
	parcel_join(&parcel, message->data + message->len);
	message->len += (int) parcel.size;
}

Datum
send_sides(const MergeState *state, const Value *a, const Value *b)
{
	const Value *sides[] = {a, b};
	StringInfo message = varlena_begin();

	for (int i = 0; i < OPTION_COUNT; i++)
		send_str(message, state->options[i]);
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		if (sides[side])
			send_sum(message, sides[side]);
		else
			send_str(message, NO_STR);
	}
	return varlena_end(message);
}

MergeState *
receive_sides(FunctionCallInfo fcinfo, const Value **sides)
{
	StringInfo message = arg_state(fcinfo, 1);
	Str options[OPTION_COUNT];

	sides[SIDE_A] = sides[SIDE_B] = NULL;
	if (message == NULL)
		return arg_state(fcinfo, 0);
	message->cursor = 0;
	for (int i = 0; i < OPTION_COUNT; i++)
		options[i] = receive_str(message);
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		Str bytes = receive_str(message);

		if (bytes.data)
			sides[side] = is_parcel(bytes)
							  ? parcel_open(bytes)
							  : value_of_stored(stored_open(bytes, bytes.len));
	}
	return merge_state_for(fcinfo, options);
}

SQL_FUNCTION(profile_merge_serialize)
{
	const MergeState *state = arg_state(fcinfo, 0);

	return send_sides(state, result_of_side(state, SIDE_A),
					  result_of_side(state, SIDE_B));
}

/* The message is all that the combine function needs. */
SQL_FUNCTION(profile_merge_deserialize)
{
	PG_RETURN_POINTER(arg_message(fcinfo));
}

SQL_FUNCTION(profile_merge_combine)
{
	const Value *sides[2];
	MergeState *state = receive_sides(fcinfo, sides);

	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		if (sides[side])
			merge_add_value(merge_of_side(state, side), state->site->pool,
							sides[side]);
	}
	return state_datum(fcinfo, state);
}
