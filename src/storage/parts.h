/*
 * parts.h
 *		Rows that a merge holds as they are stored, without adding them up.
 *
 * Interning a row in a pool is cheap while the pool is small.  But the stacks
 * of a real service keep growing, and then each new one is a miss in a large
 * hash table.  Most readers do not need the union of the stacks at all; see
 * forest.h.  So beyond pool->few_nodes, a merge just keeps the bytes of its
 * rows, which are called its parts.
 *
 * Smaller symbols are not worth interning either, if few rows have them.  That
 * is not known in advance, so a pool that serves one merge holds such rows on
 * trial.  If they turn out to be many, the trial ends and they are summed.
 *
 * A pool owns those bytes, so they live as long as any value that holds the
 * pool.  Nothing in them has been checked but their headers.
 */
#ifndef PROFILE_PARTS_H
#define PROFILE_PARTS_H

#include "storage/thin.h"

/* A symbols value that is held, once for all its thin rows. */
typedef struct HeldSymbols
{
	Str bytes;
	const Stored *inner;
	SymbolsSource source;
	uint64 stacks_held; /* by all parts that were made with these symbols */

	/* The tree is decoded into the context if need be; see thin_parts.h. */
	bool was_used;
	MemoryContext context;
	struct SymbolsTree *tree;
	struct Ancestry *ancestry; /* or in this form; see thin_outline.h */
} HeldSymbols;

typedef struct Part
{
	Str bytes;			  /* of the stored value, at least through its stacks */
	uint32 size;		  /* of the whole of it */
	uint32 stacks;		  /* how many it has */
	HeldSymbols *symbols; /* NULL unless it is thin */
} Part;

typedef struct PartList
{
	Part *items;
	uint32 count;
} PartList;

/* A part that points to the value's bytes.  Symbols are NULL if it is plain. */
extern Part part_of(const Stored *stored, HeldSymbols *symbols);

static inline Stored *
part_open(const Part *part)
{
	return stored_open(part->bytes, part->size);
}

/* Wraps a symbols value, which is not copied. */
extern HeldSymbols *held_symbols(Str bytes);

/* Whether a plain value or symbols are so large that the pool holds them. */
extern bool pool_should_hold(const Pool *pool, const Stored *plain);

/*
 * For a thin value with these symbols.  Returns the symbols, which the pool
 * then holds, if only on trial, or NULL if it has interned them.
 */
extern HeldSymbols *pool_choose_symbols(Pool *pool,
										const SymbolsSource *source);

/*
 * Counts a pass over all nodes.  After many, the symbols are interned instead.
 */
extern void held_symbols_count_pass(HeldSymbols *symbols);

/* A copy of the part, and of its symbols, that the pool owns. */
extern Part pool_hold(Pool *pool, Part part);

/*
 * Sorts the parts so that the plain ones come first, and those with the same
 * symbols are neighbors.
 */
extern void parts_sort(PartList parts);

/* The stored value that has the tree of what parts_take() gave. */
static inline const Stored *
parts_tree(PartList parts)
{
	return parts.items->symbols ? parts.items->symbols->inner
								: part_open(parts.items);
}

/* Takes one plain part, or all with the same symbols, off a sorted list. */
extern PartList parts_take(PartList *sorted);

#endif
