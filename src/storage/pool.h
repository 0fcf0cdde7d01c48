/*
 * pool.h
 *		The strings, frames and stacks of many rows, interned together.
 *
 * In a pool, a row is only a short list of nodes with weights.  Whatever is
 * worked out for a node or a frame can be remembered by its number and serves
 * every later row, whether that came plain or thin and from whichever symbols.
 *
 * A pool only grows, so its numbers hold for as long as it lives.  Its owner
 * bounds its memory by starting another; see pg/datum/site.h.
 */
#ifndef PROFILE_POOL_H
#define PROFILE_POOL_H

#include "model/stack_map.h"

/* What a pool remembers, apart from its symbols. */
typedef enum NoteKind
{
	NOTE_OF_SYMBOLS, /* by a symbols value's digest: where its stacks are */
	NOTE_OF_POOL,	 /* by another pool's serial number: the map from it */
	NOTE_OF_ORDER,	 /* just one: its canonical order */
	NOTE_OF_OWNER,	 /* by whatever the owner likes, such as its arguments */
	NOTE_KIND_COUNT
} NoteKind;

typedef struct Notes
{
	Dict keys;
	VECTOR(void *) contents;
} Notes;

typedef struct Pool
{
	MemoryContext context; /* which holds it all */
	Profile *symbols;	   /* strings, frames and tree */
	bool details;		   /* whether frames keep what a merge drops */
	uint64 serial;		   /* that no other pool of this process has had */
	int holders;

	/* While it is added to.  If an error leaves this set, it is spoilt. */
	bool changing;

	Notes notes[NOTE_KIND_COUNT];
	uint32 *slots;
	uint32 slot_count;
} Pool;

/* A row's stacks in a pool.  A node may occur twice, or be DROPPED. */
typedef struct StackList
{
	uint32 count;
	uint32 *nodes;
	int64 **weights; /* by metric of the row's summary, then like the nodes */

	/*
	 * So many more nodes follow without weights, for trace links to point to:
	 * none, or all those of the stored value, in its order.
	 */
	uint32 link_nodes;
} StackList;

/* An empty pool with one holder, in a child of the current memory context. */
extern Pool *pool_create(bool details);

/* Takes away a holder.  The pool goes with its last. */
extern void pool_release(Pool *pool);

/* Add to a pool's symbols or notes only between these two. */
extern MemoryContext pool_enter(Pool *pool);
extern void pool_leave(Pool *pool, MemoryContext caller);

/* The note under this key, or NULL. */
extern void *pool_find_note(const Pool *pool, NoteKind kind, Str key);

/* Keeps a note that was made in the pool's context, under a new key. */
extern void pool_add_note(Pool *pool, NoteKind kind, Str key, void *note);

/*
 * By node, a place to put its position in some list.  All users share these,
 * so believe slots[node] only if the list does have the node there.
 */
extern uint32 *pool_slots(Pool *pool);

/* The list, with its nodes as a map into this pool leaves them. */
extern StackList pool_map_stacks(Pool *pool, StackMap *map, StackList list);

/* A list with room for its nodes and weights, in one allocation. */
extern StackList stack_list_create(uint32 count, uint32 link_nodes,
								   uint32 metrics);

/* Adds one metric's weights to a profile without samples, at these nodes. */
extern void stack_list_weigh(Profile *into, uint32 target, const uint32 *nodes,
							 const int64 *weights, uint32 count);

#endif
