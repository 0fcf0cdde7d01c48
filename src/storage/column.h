/*
 * column.h
 *		A bit-packed column of integers, which is decoded without branches.
 *
 * Every value gets the same number of bits.  The few values that need more,
 * such as the weight of an idle thread's one stack, are called exceptions.
 * Their high bits are listed after the column.
 */
#ifndef PROFILE_COLUMN_H
#define PROFILE_COLUMN_H

#include "storage/bytes.h"

extern void put_column(StringInfo out, const int64 *values, uint32 count);

/* A column takes at least a bit for each value. */
extern void get_column(ByteReader *reader, int64 *values, uint32 count);

/*
 * Adds the ith value to sums[places[i]], and its absolute value to the
 * magnitude, as add_magnitude() does.  Returns the sum of the values.
 */
extern int64 add_column(ByteReader *reader, int64 *sums, const uint32 *places,
						uint32 count, int64 *magnitude);

#endif
