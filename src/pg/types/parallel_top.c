/*
 * parallel_top.c
 *		Lets parallel workers make the top list of their own rows.
 *
 * A large merge only collects its rows, and its reader does the work.  So
 * workers would gain nothing, and all rows would be kept in memory, unless the
 * aggregate knows who the reader is.  Where only profile_top() reads
 *
 *		(SELECT profile_merge(p) ...)
 *
 * as a scalar subquery or from a subquery in FROM, this turns it into
 *
 *		(SELECT coalesce(profile_merge_for_top(p, metric),
 *						 (SELECT profile_merge(p) ...)) ...)
 *
 * The inner subquery runs only if there are no rows, or if the new aggregate
 * gives up; see pg/aggregates/merge_for_top.c.
 */
#include "pg/types/parallel_top.h"

#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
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

static bool
groups_by_function(const Node *argument)
{
	const Const *group_by = (const Const *) argument;

	return IsA(argument, Const) && !group_by->constisnull &&
		   strcmp(TextDatumGetCString(group_by->constvalue), "function") == 0;
}

static int
count_uses(Query *query, int relation)
{
	int count = 0;
	ListCell *cell;

	foreach (cell, pull_vars_of_level((Node *) query, 0))
		count += !IsA(lfirst(cell), Var) ||
				 lfirst_node(Var, cell)->varno == relation;
	return count;
}

/*
 * Whether the query itself has such a call in FROM.  One that comes from an
 * inlined function may share its argument with other calls.
 */
static bool
has_call_in_from(const Query *query, const FuncExpr *call)
{
	ListCell *entry;
	ListCell *cell;

	foreach (entry, query->rtable)
	{
		foreach (cell, lfirst_node(RangeTblEntry, entry)->functions)
		{
			const FuncExpr *found =
				(FuncExpr *) lfirst_node(RangeTblFunction, cell)->funcexpr;

			if (IsA(found, FuncExpr) && found->funcid == call->funcid &&
				equal(linitial(found->args), linitial(call->args)))
				return true;
		}
	}
	return false;
}

/*
 * The subquery that gives the call its profile, if nothing else reads that.  A
 * flattened UNION ALL has expressions outside the query, which might.
 */
static Query *
source_of(const FuncExpr *call, const PlannerInfo *root)
{
	Query *query = root->parse;
	const Node *argument = linitial(call->args);
	const SubLink *link = (const SubLink *) argument;
	const Var *column = (const Var *) argument;

	if (IsA(argument, SubLink) && link->subLinkType == EXPR_SUBLINK)
		return castNode(Query, link->subselect);
	if (IsA(argument, Var) && column->varlevelsup == 0 &&
		root->append_rel_list == NIL && has_call_in_from(query, call) &&
		count_uses(query, column->varno) == 1)
		return rt_fetch(column->varno, query->rtable)->subquery;
	return NULL;
}

/*
 * The aggregate that is a query's only column, if it is plain, and the query
 * has one group and can be run twice.  A foreign server may lack the aggregate
 * that replaces it.
 */
static Aggref *
aggregate_of(Query *query)
{
	const TargetEntry *column;
	Aggref *aggregate;

	if (query == NULL || list_length(query->targetList) != 1)
		return NULL;
	column = linitial_node(TargetEntry, query->targetList);
	if (!IsA(column->expr, Aggref) || column->ressortgroupref != 0 ||
		query->groupingSets || contain_vars_of_level((Node *) query, 1) ||
		contain_volatile_functions((Node *) query) ||
		has_foreign_table((Node *) query, NULL))
		return NULL;
	aggregate = (Aggref *) column->expr;
	if (aggregate->agglevelsup > 0 || aggregate->aggorder ||
		aggregate->aggdistinct)
		return NULL;
	return aggregate;
}

/* A copy of the query, as a scalar subquery to be put within it. */
static Node *
nested_copy(const Query *query)
{
	SubLink *link = makeNode(SubLink);

	link->subLinkType = EXPR_SUBLINK;
	link->subselect = copyObjectImpl(query);
	link->location = -1;
	IncrementVarSublevelsUp(link->subselect, 1, 1);
	return (Node *) link;
}

FuncExpr *
top_in_parallel(const SupportRequestSimplify *request, Oid support)
{
	const PlannerInfo *root = request->root;
	Node *metric = lsecond(request->fcall->args);
	Oid types[] = {exprType(linitial(request->fcall->args)), TEXTOID};
	CoalesceExpr *either;
	FuncExpr *call;
	Aggref *merge;
	Query *source;
	Oid reducer;
	Oid packer;

	if (root == NULL || root->parse == NULL || !IsA(metric, Const) ||
		!groups_by_function(lthird(request->fcall->args)))
		return NULL;
	call = copyObjectImpl(request->fcall);
	source = source_of(call, root);
	merge = aggregate_of(source);
	if (merge == NULL ||
		merge->aggfnoid != sibling_of(support, "profile_merge", types, 1))
		return NULL;
	reducer = sibling_of(support, "profile_merge_for_top", types, 2);
	packer = sibling_of(support, "profile_parcel", types, 1);
	if (!may_execute(reducer) || !may_execute(packer))
		return NULL;

	either = makeNode(CoalesceExpr);
	either->coalescetype = types[0];
	either->args =
		list_make2(merge, send_as_parcel(nested_copy(source), packer));
	either->location = -1;
	merge->aggfnoid = reducer;
	merge->aggargtypes = lappend_oid(merge->aggargtypes, TEXTOID);
	merge->args = lappend(
		merge->args, makeTargetEntry(copyObjectImpl(metric), 2, NULL, false));
	linitial_node(TargetEntry, source->targetList)->expr = (Expr *) either;
	source->hasSubLinks = true;
	return call_with_parcels(call, support);
}
