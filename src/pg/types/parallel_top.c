/*
 * parallel_top.c
 *		Lets parallel workers make the top list of their own rows.
 *
 * A large merge only collects its rows, and its reader does the work.  So
 * workers would gain nothing, unless they know who the reader is.  This turns
 *
 *		profile_top((SELECT profile_merge(p) ...), m)
 *
 * into
 *
 *		profile_top(coalesce((SELECT profile_merge_for_top(p, m) ...),
 *							 (SELECT profile_merge(p) ...)), m)
 *
 * The second subquery runs only if there are no rows, or if the first gives up;
 * see pg/aggregates/merge_for_top.c.
 */
#include "pg/types/parallel_top.h"

#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"

#include "pg/types/parcels.h"

/* NOLINTBEGIN(misc-no-recursion) */
static bool
has_foreign_table(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, RangeTblEntry))
		return ((RangeTblEntry *) node)->relkind == RELKIND_FOREIGN_TABLE;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, has_foreign_table, context,
								 QTW_EXAMINE_RTES_BEFORE);
	return expression_tree_walker(node, has_foreign_table, context);
}
/* NOLINTEND(misc-no-recursion) */

/*
 * Under a Gather node, both subqueries would be run in advance.  A query that
 * has no table of its own has no such node.
 */
static bool
may_use_workers(const PlannerInfo *root)
{
	return root && root->glob && root->glob->parallelModeOK &&
		   list_length(root->parse->rtable) <= 1;
}

static bool
groups_by_function(const Node *argument)
{
	const Const *group_by = (const Const *) argument;

	return IsA(argument, Const) && !group_by->constisnull &&
		   strcmp(TextDatumGetCString(group_by->constvalue), "function") == 0;
}

/*
 * The aggregate that is a scalar subquery's column, if it is plain and the
 * query can be run twice.  A foreign server may lack the aggregate that
 * replaces it.
 */
static Aggref *
aggregate_of(Node *argument)
{
	const TargetEntry *column = replaceable_column(argument);
	Aggref *aggregate;

	if (column == NULL || !IsA(column->expr, Aggref) ||
		contain_vars_of_level(argument, 0) ||
		contain_volatile_functions(argument) ||
		has_foreign_table(argument, NULL))
		return NULL;
	aggregate = (Aggref *) column->expr;
	if (aggregate->agglevelsup > 0 || aggregate->aggorder ||
		aggregate->aggdistinct)
		return NULL;
	return aggregate;
}

FuncExpr *
top_in_parallel(const SupportRequestSimplify *request, Oid support)
{
	const FuncExpr *call = request->fcall;
	Node *metric = lsecond(call->args);
	Oid types[] = {exprType(linitial(call->args)), TEXTOID};
	CoalesceExpr *either = makeNode(CoalesceExpr);
	FuncExpr *copy;
	Aggref *merge;

	if (!may_use_workers(request->root) || !IsA(metric, Const) ||
		!groups_by_function(lthird(call->args)))
		return NULL;
	copy = copyObjectImpl(call);
	merge = aggregate_of(linitial(copy->args));
	if (merge == NULL ||
		merge->aggfnoid != sibling_of(support, "profile_merge", types, 1))
		return NULL;

	merge->aggfnoid = sibling_of(support, "profile_merge_for_top", types, 2);
	if (!may_execute(merge->aggfnoid) ||
		!may_execute(sibling_of(support, "profile_parcel", types, 1)))
		return NULL;
	merge->aggargtypes = lappend_oid(merge->aggargtypes, TEXTOID);
	merge->args = lappend(
		merge->args, makeTargetEntry(copyObjectImpl(metric), 2, NULL, false));
	copy = call_with_parcels(copy, support);

	either->coalescetype = types[0];
	either->args = list_make2(linitial(copy->args),
							  linitial(call_with_parcels(call, support)->args));
	either->location = -1;
	linitial(copy->args) = either;
	return copy;
}
