/*
 * column.h
 *		A column of integers that is small, and yet reads without a branch.
 *
 * Every value gets the same number of bits.  The few that need more, such as
 * the weight of an idle thread's one stack, have the rest listed afterwards.
 */
#ifndef PROFILE_COLUMN_H
#define PROFILE_COLUMN_H

#include "storage/bytes.h"

extern void put_column(StringInfo out, const int64 *values, uint32 count);

/* A column takes at least a bit for each value. */
extern void get_column(ByteReader *reader, int64 *values, uint32 count);

/*
 * Adds each value to the sum at its place, and its absolute value to the
 * magnitude, as add_magnitude() does.  Returns the values' own sum.
 */
extern int64 add_column(ByteReader *reader, int64 *sums, const uint32 *places,
						uint32 count, int64 *magnitude);

#endif
