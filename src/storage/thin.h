/*
 * thin.h
 *		profile_thin: what is left of a profile without its symbols.
 *
 * A thin value begins with a prefix that names its symbols by their digest.
 * Then it has the header, samples and metadata of the original.  In place of
 * the frames and the tree, it lists the numbers that its stacks have in the
 * symbols, and their weights.  That list comes first and is not compressed,
 * since it is all that a merge reads.
 *
 * The functions here take a thin value as thin_open() returns it.
 */
#ifndef PROFILE_THIN_H
#define PROFILE_THIN_H

#include "storage/bytes.h"
#include "storage/symbols.h"

/* Appends the thin form of a plain value.  The pool must keep details. */
extern void thin_encode(StringInfo out, const Stored *plain,
						const SymbolsSource *source, Pool *pool);

/*
 * A batch has interned each row by the time that its symbols are known, and
 * need not do so again.  It keeps a draft of the row's list of stacks.
 */
typedef struct ThinDraft
{
	uint32 count;
	uint32 link_nodes;
	uint32 *nodes; /* as in a StackList */
	Str columns;   /* the weights, encoded */
} ThinDraft;

/* The list is in canonical order, with link nodes only if there are links. */
extern ThinDraft thin_draft(StackList list, uint32 metrics);
extern ThinDraft thin_draft_copy(ThinDraft draft);

/*
 * Encodes the list, with the numbers that its nodes have in the order that
 * symbols_encode() returned.  Given NULL, they must be numbers already.
 */
extern Str thin_list(ThinDraft draft, const struct CanonicalOrder *symbols);

/* Like thin_encode(), given that list.  It reads no tree. */
extern void thin_encode_with_list(StringInfo out, const Stored *plain, Str list,
								  const SymbolsSource *source, Pool *pool);

/*
 * The value's stacks, as nodes of the pool into which the symbols were read.
 * Weights are read only for the given number of leading metrics.
 */
extern StackList thin_stacks(const Stored *thin, const PooledSymbols *symbols,
							 uint32 metrics);

/* As stored_decode_rest() does.  It needs only the symbols' dictionary. */
extern Profile *thin_decode_rest(const Stored *thin);

/*
 * A thin value whose stack numbers are read, but not yet its weights, which are
 * in one column for each metric.
 */
typedef struct ThinColumns
{
	uint32 *numbers; /* of its stacks in the symbols */
	int64 *scratch;	 /* with room for one column */
	ByteReader weights;
	void *memory; /* of both arrays */
} ThinColumns;

/* The bound is the number of stacks in the symbols. */
extern ThinColumns thin_columns(const Stored *thin, uint32 bound);

extern void thin_columns_free(ThinColumns *columns);

/* Checks all that can be checked without the symbols. */
extern void thin_validate(const Stored *thin);

#endif
