/*
 * pattern.h
 *		PostgreSQL's regular expressions, as tests and renamers for analysis/.
 *
 * Each has its own copy of its arguments, in the current memory context.  A bad
 * pattern is an error even where there is no name to try it on.
 */
#ifndef PROFILE_PG_DATUM_PATTERN_H
#define PROFILE_PG_DATUM_PATTERN_H

#include "pg/datum/datum.h"

#include "analysis/transform/transform.h"

/* A test for the pattern in this argument.  A null gives no test. */
extern StringTest arg_name_test(FunctionCallInfo fcinfo, int arg);

/* Replaces every match of a pattern with the argument that follows it. */
extern StackRule arg_rename_rule(FunctionCallInfo fcinfo, int arg,
								 FrameField field);

#endif
