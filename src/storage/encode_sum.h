/*
 * encode_sum.h
 *		Encodes the result of a merge directly from its pool.
 */
#ifndef PROFILE_ENCODE_SUM_H
#define PROFILE_ENCODE_SUM_H

#include "storage/value.h"

/* Whether the value is a merge's result that uses a large part of its pool. */
extern bool is_large_sum(const Value *value);

/* For such a value, appends the same bytes as stored_encode(), but faster. */
extern void encode_sum(StringInfo out, const Value *sum);

#endif
