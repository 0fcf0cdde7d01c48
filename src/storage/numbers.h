/*
 * numbers.h
 *		The ascending numbers that a thin value's stacks have in its symbols.
 *
 * Each is stored as the gap since the previous one.  Gaps of a similar size
 * make a column (column.h).  But a row of a large batch has its stacks in
 * clusters, so its gaps differ by orders of magnitude.  They are then sized:
 * each gets as many bits as it needs, and four more to say how many.
 */
#ifndef PROFILE_NUMBERS_H
#define PROFILE_NUMBERS_H

#include "storage/bytes.h"

/* Each number takes at least a bit. */
extern void put_numbers(StringInfo out, const uint32 *numbers, uint32 count);

/* They must be less than the bound.  The scratch has room for as many. */
extern void get_numbers(ByteReader *in, uint32 *numbers, uint32 count,
						uint32 bound, int64 *scratch);

#endif
