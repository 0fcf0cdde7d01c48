/*
 * parallel_top.h
 *		Lets parallel workers make the top list of their own rows.
 */
#ifndef PROFILE_PG_TYPES_PARALLEL_TOP_H
#define PROFILE_PG_TYPES_PARALLEL_TOP_H

#include "pg/datum/datum.h"

#include "nodes/supportnodes.h"

/*
 * For the support function of profile_top(): a copy of the call that does so,
 * or NULL if that is not possible or not worth it.
 */
extern FuncExpr *top_in_parallel(const SupportRequestSimplify *request,
								 Oid support);

#endif
