/*
 * no_jit.c
 *		Keeps JIT compilation out of the plans that call profile_expand().
 *
 * Our functions declare the cost of a plain value, and a lazy one costs a
 * small part of that.  So a merge of 100,000 thin rows passes the threshold
 * for optimized compilation, which then takes longer than the merge: there
 * are expressions for every partition, while the time goes in functions that
 * JIT cannot touch.
 *
 * The planner has no way to be told this.  But it calls profile_expand()'s
 * support function, which so can install a hook before the plan starts.
 */
#include "pg/datum/datum.h"

#include "executor/executor.h"
#include "jit/jit.h"
#include "nodes/supportnodes.h"
#include "utils/syscache.h"

static ExecutorStart_hook_type next_hook;
static bool hook_is_installed;

/* How a plan names profile_expand() among the functions that it depends on. */
static uint32 expand_hash;

static void
start_without_jit(QueryDesc *query, int flags)
{
	PlannedStmt *plan = query->plannedstmt;
	ListCell *cell;

	foreach (cell, plan->invalItems)
	{
		const PlanInvalItem *item = lfirst(cell);

		if (item->cacheId == PROCOID && item->hashValue == expand_hash)
			plan->jitFlags = PGJIT_NONE;
	}
	(next_hook ? next_hook : standard_ExecutorStart)(query, flags);
}

SQL_FUNCTION(profile_expand_support)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);

	if (!IsA(request, SupportRequestSimplify))
		PG_RETURN_POINTER(NULL);

	expand_hash = GetSysCacheHashValue1(
		PROCOID,
		ObjectIdGetDatum(((SupportRequestSimplify *) request)->fcall->funcid));
	if (!hook_is_installed)
	{
		next_hook = ExecutorStart_hook;
		ExecutorStart_hook = start_without_jit;
		hook_is_installed = true;
	}
	PG_RETURN_POINTER(NULL);
}
