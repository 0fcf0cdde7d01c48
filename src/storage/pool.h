/*
 * pool.h
 *		The strings, frames and stacks of many rows, interned together.
 *
 * A pool is a cache that a function keeps across the rows of a query.  Once its
 * stacks are in a pool, a row is just a short list of node numbers with
 * weights.  A result that is computed for a node or a frame, such as whether it
 * matches a pattern, can be cached by that number.  It then serves every later
 * row, whether plain or thin and whatever its symbols.  Such cached data is
 * called a note of the pool.
 *
 * A pool only grows, so its numbers stay valid as long as it lives.  Its owner
 * bounds its memory by replacing it with an empty one; see pg/datum/site.h.  It
 * is reference-counted, because lazy values point into it.
 */
#ifndef PROFILE_POOL_H
#define PROFILE_POOL_H

#include "model/stack_map.h"

/* The kinds of note.  Each kind has its own keys. */
typedef enum NoteKind
{
	NOTE_OF_SYMBOLS,	  /* key: a symbols digest; holds PooledSymbols */
	NOTE_OF_HELD_SYMBOLS, /* key: likewise; holds HeldSymbols */
	NOTE_OF_DICTIONARY,	  /* key: likewise; holds a Str */
	NOTE_OF_DEBUG_FILE,	  /* key: its digest; holds a DebugFile */
	NOTE_OF_POOL,		  /* key: another pool's serial; holds a StackMap */
	NOTE_OF_ORDER,		  /* key: empty; holds the canonical order */
	NOTE_OF_OWNER,		  /* key: the owner's choice, e.g. its arguments */
	NOTE_KIND_COUNT
} NoteKind;

typedef struct Notes
{
	Dict keys;
	VECTOR(void *) contents;
	uint32 last; /* the one that was last found, which most rows want again */
} Notes;

typedef struct Pool
{
	MemoryContext context; /* holds the pool and all it points to */
	Profile *symbols;	   /* strings, frames and tree */
	bool details;		   /* whether frames keep what a merge drops */
	uint64 serial;		   /* unique within this process */
	int holders;

	/*
	 * True between pool_enter() and pool_leave().  If an error leaves it set,
	 * the pool may be inconsistent and must not be used again.
	 */
	bool changing;

	/*
	 * Once the tree or a row has more nodes than this, rows are held as they
	 * are, in a context of their own; see parts.h.
	 */
	uint32 few_nodes;
	uint32 trial_nodes; /* the room that a trial has left, or 0 */
	MemoryContext held;
	size_t largest_held; /* the most that one row may need there */

	Notes notes[NOTE_KIND_COUNT];
	uint32 *slots;
	uint32 slot_count;
} Pool;

/* A row's stacks in a pool.  A node may occur twice, or be DROPPED. */
typedef struct StackList
{
	uint32 count;
	uint32 *nodes;
	int64 **weights; /* [metric of the row's summary][position in nodes] */

	/*
	 * How many more entries follow in nodes, without weights, for trace links
	 * to point to.  It is either 0 or all the nodes of the stored value, in
	 * their stored order.
	 */
	uint32 link_nodes;
} StackList;

/*
 * Creates an empty pool with a reference count of 1, in a child of the current
 * memory context.  With details, frames keep the fields that a merge drops.
 */
extern Pool *pool_create(bool details);

/* Decrements the reference count, and frees the pool when it reaches 0. */
extern void pool_release(Pool *pool);

/*
 * Every addition to a pool's symbols or notes must be between these two calls.
 * They switch to the pool's memory context and back.
 */
extern MemoryContext pool_enter(Pool *pool);
extern void pool_leave(Pool *pool, MemoryContext caller);

/* The context for what the pool holds, which is made on first use. */
extern MemoryContext pool_held_context(Pool *pool);

/* The note under this key, or NULL. */
extern void *pool_find_note(Pool *pool, NoteKind kind, Str key);

/* Keeps a note that was made in the pool's context, under a new key. */
extern void pool_add_note(Pool *pool, NoteKind kind, Str key, void *note);

/*
 * A scratch array, indexed by node, in which a caller can record the node's
 * position in a list of its own.  All callers share the array and overwrite
 * each other, so trust slots[node] only after checking that the list has the
 * node at that position.
 */
extern uint32 *pool_slots(Pool *pool);

/* A copy of the list with its nodes mapped.  The map's target is this pool. */
extern StackList pool_map_stacks(Pool *pool, StackMap *map, StackList list);

/* A list with room for its nodes and weights, in one allocation. */
extern StackList stack_list_create(uint32 count, uint32 link_nodes,
								   uint32 metrics);

/* Marks the entries as DROPPED whose weights are all zero. */
extern void stack_list_drop_weightless(StackList *list, uint32 metrics);

/* Adds one metric's weights to a profile without samples, at these nodes. */
extern void stack_list_weigh(Profile *into, uint32 target, const uint32 *nodes,
							 const int64 *weights, uint32 count);

#endif
