/*
 * column.h
 *		A bit-packed column of integers, which is decoded without branches.
 *
 * Every value gets the same number of bits.  The few values that need more,
 * such as the weight of an idle thread's one stack, are called exceptions.
 * Their high bits are listed after the column.
 *
 * Counts begin at 1, and most are 1.  So such a column packs each value less
 * one, and may need no bits at all but for its exceptions.
 *
 * A sampling profiler's weights are counts times a period.  So a column may be
 * scaled: it then has a factor, and packs only the quotients.  Columns with the
 * same quotients, such as pprof's "cpu" and "samples", share one copy of them.
 */
#ifndef PROFILE_COLUMN_H
#define PROFILE_COLUMN_H

#include "storage/bytes.h"

/* Appends values that take at least a bit each, and are not scaled. */
extern void put_column(StringInfo out, const int64 *values, uint32 count);

/*
 * Appends columns of the same length, scaled where they can be.  One may refer
 * to a later one, so its reader must extend to the end of the last.
 */
extern void put_columns(StringInfo out, int64 *const *columns,
						uint32 column_count, uint32 count);

/* Reads a column of either kind. */
extern void get_column(ByteReader *reader, int64 *values, uint32 count);

/*
 * Adds the ith value to sums[places[i]], and its absolute value to the
 * magnitude, as add_magnitude() does.  Returns the sum of the values.
 */
extern int64 add_column(ByteReader *reader, int64 *sums, const uint32 *places,
						uint32 count, int64 *magnitude);

#endif
