/*
 * thin.h
 *		profile_thin: what is left of a profile without its symbols.
 *
 * After the prefix that names its symbols, the value has its original's header,
 * samples and metadata.  In place of frames and tree it lists the numbers that
 * its stacks have in the symbols, and their weights, first and uncompressed.
 * So open_after_prefix() reads its header, which the functions here then take.
 */
#ifndef PROFILE_THIN_H
#define PROFILE_THIN_H

#include "storage/bytes.h"
#include "storage/symbols.h"

/* Appends the thin form of a plain value.  The pool must keep details. */
extern void thin_encode(StringInfo out, const Stored *plain,
						const SymbolsSource *source, Pool *pool);

/*
 * The stacks, as the nodes that the symbols have in a pool.  Only the first so
 * many metrics get their weights.
 */
extern StackList thin_stacks(const Stored *thin, const PooledSymbols *symbols,
							 uint32 metrics);

/* A value whose weights have yet to be read, from a column for each metric. */
typedef struct ThinColumns
{
	uint32 *numbers; /* of its stacks in the symbols */
	int64 *scratch;	 /* with room for one column */
	ByteReader weights;
} ThinColumns;

/* The symbols have so many stacks. */
extern ThinColumns thin_columns(const Stored *thin, uint32 bound);

/* Checks all that can be checked without the symbols. */
extern void thin_validate(const Stored *thin);

#endif
