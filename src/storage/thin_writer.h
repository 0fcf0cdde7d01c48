/*
 * thin_writer.h
 *		Writes the thin rows of a batch whose symbols have just been built.
 *
 * The result is that of thin_encode(), but no plain value is made.  A thin
 * value has the digest of the plain one, so its sections must still be encoded.
 * For that, the row borrows its frames and their order from the symbols, and no
 * name is hashed, copied, compared or compressed.
 */
#ifndef PROFILE_THIN_WRITER_H
#define PROFILE_THIN_WRITER_H

#include "storage/symbols.h"
#include "storage/value.h"

typedef struct ThinWriter ThinWriter;

/* The arguments are what symbols_encode() has appended and returned. */
extern ThinWriter *thin_writer_create(Str symbols,
									  const struct CanonicalOrder *order);

/*
 * Appends the thin form of a pooled value, with these nodes of the builder's
 * pool in place of those in its list.  They were given to symbols_add_stacks().
 */
extern void thin_writer_put(ThinWriter *writer, StringInfo out,
							const Value *row, const uint32 *nodes);

#endif
