/*
 * parallel_top.h
 *		Lets parallel workers make the top list of their own rows.
 */
#ifndef PROFILE_PG_TYPES_PARALLEL_TOP_H
#define PROFILE_PG_TYPES_PARALLEL_TOP_H

#include "pg/datum/datum.h"

#include "nodes/supportnodes.h"

/*
 * For the support function of profile_top(): rewrites the call's merge, if that
 * is possible and worth it.  A scalar subquery is rewritten in a copy of the
 * call, which is returned.  Otherwise the result is NULL, and a subquery in
 * FROM is changed in the planner's own copy of the query.
 */
extern FuncExpr *top_in_parallel(const SupportRequestSimplify *request,
								 Oid support);

#endif
