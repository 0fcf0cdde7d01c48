/*
 * encode_sum.h
 *		Encodes a merge straight from its pool.
 */
#ifndef PROFILE_ENCODE_SUM_H
#define PROFILE_ENCODE_SUM_H

#include "storage/value.h"

/* Whether the value has only sums by stack, of much of its pool. */
extern bool is_large_sum(const Value *value);

/* For such a value, what stored_encode() would append, but sooner. */
extern void encode_sum(StringInfo out, const Value *sum);

#endif
