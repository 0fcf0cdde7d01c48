/*
 * labels.h
 *		Tests the labels of samples against a jsonb argument.
 */
#ifndef PROFILE_PG_FUNCTIONS_LABELS_H
#define PROFILE_PG_FUNCTIONS_LABELS_H

#include "pg/datum/datum.h"

#include "analysis/transform/transform.h"

/*
 * Whether labels contain the argument, as @> has it; no test for a null.  Call
 * this in the pool's memory context.  The test lasts as long as the pool.
 */
extern StringTest arg_label_test(FunctionCallInfo fcinfo, int arg, Pool *pool);

#endif
