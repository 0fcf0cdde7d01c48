/*
 * aggregate.h
 *		What the aggregates' support functions have in common.
 *
 * Final functions leave the state as it is, so that a window can go on adding
 * to it.  A deserialized state lasts only until it has been combined.
 */
#ifndef PROFILE_PG_AGGREGATES_AGGREGATE_H
#define PROFILE_PG_AGGREGATES_AGGREGATE_H

#include "pg/datum/datum.h"

/* The state in this argument, or NULL before the first row. */
extern void *arg_state(FunctionCallInfo fcinfo, int arg);

/* Returns a state, or a null for NULL. */
extern Datum state_datum(FunctionCallInfo fcinfo, void *state);

/* The memory context in which the state lives. */
extern MemoryContext state_context(FunctionCallInfo fcinfo);

/* Raises the error for an option that is not the same as in earlier rows. */
extern void option_differs(const char *name) __attribute__((noreturn, cold));

/*
 * Serialized states use the wire protocol's encoding.  These functions keep
 * NO_STR distinct from the empty string.
 */
extern StringInfo arg_message(FunctionCallInfo fcinfo);
extern void send_str(StringInfo message, Str s);
extern Str receive_str(StringInfo message);

#endif
