/*
 * hints.c
 *		Passes conditions on a store's views to the functions behind them.
 *
 * The views hot_functions and function_history get their rows from
 *
 *		profile_store_weights(
 *			(SELECT profile_store_tally(functions, p, NULL, NULL) FROM ...),
 *			...)
 *
 * The planner cannot push a condition into a function.  So this support
 * function looks for conditions on the columns name and metric, and puts their
 * values in place of those nulls.  The conditions stay where they are, and one
 * that is not recognized only costs time.
 *
 * A shard's views get their request in the same way; see sql/store/shard.sql.
 */
#include "pg/datum/datum.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

/* Columns of profile_store_weights(), from 1. */
#define METRIC_COLUMN 1
#define NAME_COLUMN 5

/* The aggregate that takes the hints, and its arguments for them, from 0. */
#define AGGREGATE_NAME "profile_store_tally"
#define NAMES_ARGUMENT 2
#define METRICS_ARGUMENT 3

typedef struct ColumnSearch
{
	Index relation;
	AttrNumber column;
	Node *value;  /* what it must equal, if that was found */
	Expr *values; /* or an array of which it must equal one */
} ColumnSearch;

/* These recurse as the planner does, and check the depth of the stack. */
/* NOLINTBEGIN(misc-no-recursion) */

/*
 * Whether an expression has anything that only its own query level knows.  An
 * aggregate in HAVING is such a thing even if it has no column, like count(*).
 */
static bool
is_local(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param))
		return ((Param *) node)->paramkind != PARAM_EXTERN;
	return IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, SubPlan) ||
		   IsA(node, Aggref) || expression_tree_walker(node, is_local, unused);
}

/* Given the operands of an equality, the one that the column must equal. */
static Node *
compared_with(const ColumnSearch *search, List *operands, Oid operator,
			  Oid collation)
{
	if (get_opcode(operator) != F_JSONB_EQ &&
		(operator!= TextEqualOperator || !OidIsValid(collation) ||
		 !get_collation_isdeterministic(collation)))
		return NULL;
	for (int side = 0; side < 2; side++)
	{
		const Var *var = list_nth(operands, side);
		Node *other = list_nth(operands, 1 - side);

		if (IsA(var, Var) && var->varno == search->relation &&
			var->varattno == search->column && !is_local(other, NULL) &&
			!contain_volatile_functions(other))
			return other;
	}
	return NULL;
}

static Expr *
array_of(Node *text)
{
	ArrayExpr *array = makeNode(ArrayExpr);

	array->array_typeid = TEXTARRAYOID;
	array->array_collid = exprCollation(text);
	array->element_typeid = TEXTOID;
	array->elements = list_make1(text);
	array->location = -1;
	return (Expr *) array;
}

/* The planner has made a list of the conditions, unless it is still early. */
static void
search_conditions(ColumnSearch *search, Node *conditions)
{
	ListCell *cell;

	if (conditions == NULL || !IsA(conditions, List))
		return;
	foreach (cell, (List *) conditions)
	{
		const OpExpr *one = lfirst(cell);
		const ScalarArrayOpExpr *any = lfirst(cell);
		Node *other;

		if (IsA(one, OpExpr) &&
			(other =
				 compared_with(search, one->args, one->opno, one->inputcollid)))
			search->value = other;
		else if (IsA(any, ScalarArrayOpExpr) && any->useOr &&
				 (other = compared_with(search, any->args, any->opno,
										any->inputcollid)))
			search->values = (Expr *) other;
	}
}

/*
 * Searches the conditions that every row of the relation must pass, and returns
 * whether the relation is in this part of the join tree.  An outer join below
 * such a condition does no harm: where it puts nulls for a row that was
 * skipped, the condition rejects those too.
 */
static bool
search_joins(ColumnSearch *search, Node *node)
{
	bool is_within = false;
	ListCell *cell;

	check_stack_depth();
	if (IsA(node, RangeTblRef))
		return ((RangeTblRef *) node)->rtindex == search->relation;
	if (IsA(node, JoinExpr))
	{
		const JoinExpr *join = (JoinExpr *) node;
		bool is_right = search_joins(search, join->rarg);

		is_within = is_right || search_joins(search, join->larg);
		if ((is_within && join->jointype == JOIN_INNER) ||
			(is_right && join->jointype == JOIN_LEFT))
			search_conditions(search, join->quals);
		return is_within;
	}
	foreach (cell, castNode(FromExpr, node)->fromlist)
		is_within |= search_joins(search, lfirst(cell));
	if (is_within)
		search_conditions(search, ((FromExpr *) node)->quals);
	return is_within;
}
/* NOLINTEND(misc-no-recursion) */

/*
 * The call's place in the range table.  Returns 0 if that is not certain, or if
 * its rows are numbered, since skipping some would change their numbers.
 */
static Index
relation_of(const Query *query, const FuncExpr *call)
{
	Index found = 0;
	ListCell *cell;

	foreach (cell, query->rtable)
	{
		const RangeTblEntry *entry = lfirst(cell);
		const FuncExpr *other;

		if (entry->rtekind != RTE_FUNCTION ||
			list_length(entry->functions) != 1)
			continue;
		other = (FuncExpr *) linitial_node(RangeTblFunction, entry->functions)
					->funcexpr;
		if (!IsA(other, FuncExpr) || other->funcid != call->funcid ||
			!equal(linitial(other->args), linitial(call->args)))
			continue;
		if (found || entry->funcordinality)
			return 0;
		found = foreach_current_index(cell) + 1;
	}
	return found;
}

/* The call of profile_store_tally() that is the first argument, or NULL. */
static Aggref *
aggregate_in(const FuncExpr *call)
{
	const SubLink *link = linitial(call->args);
	Aggref *aggregate;

	if (!IsA(link, SubLink) || link->subLinkType != EXPR_SUBLINK)
		return NULL;
	aggregate = (Aggref *) linitial_node(
					TargetEntry, castNode(Query, link->subselect)->targetList)
					->expr;
	if (!IsA(aggregate, Aggref) ||
		get_func_namespace(aggregate->aggfnoid) !=
			get_func_namespace(call->funcid) ||
		strcmp(get_func_name(aggregate->aggfnoid), AGGREGATE_NAME) != 0 ||
		list_length(aggregate->aggargtypes) != METRICS_ARGUMENT + 1)
		return NULL;
	return aggregate;
}

static void
add_hint(const Query *query, ColumnSearch search, Aggref *aggregate,
		 int argument)
{
	TargetEntry *hint = list_nth(aggregate->args, argument);

	search_joins(&search, (Node *) query->jointree);

	/* The planner puts an outer query's condition on a grouped column here. */
	if (query->groupingSets == NIL)
		search_conditions(&search, query->havingQual);
	if (search.value)
		search.values = array_of(search.value);
	if (search.values && IsA(hint->expr, Const) &&
		((Const *) hint->expr)->constisnull)
		hint->expr = copyObjectImpl(search.values);
}

SQL_FUNCTION(profile_store_weights_support)
{
	const SupportRequestSimplify *request = (void *) PG_GETARG_POINTER(0);
	const Query *query;
	FuncExpr *call;
	Index relation;

	if (!IsA(request, SupportRequestSimplify) || request->root == NULL ||
		request->root->parse == NULL || aggregate_in(request->fcall) == NULL)
		PG_RETURN_POINTER(NULL);
	query = request->root->parse;
	relation = relation_of(query, request->fcall);
	if (relation == 0)
		PG_RETURN_POINTER(NULL);

	call = copyObjectImpl(request->fcall);
	add_hint(query, (ColumnSearch){relation, NAME_COLUMN}, aggregate_in(call),
			 NAMES_ARGUMENT);
	add_hint(query, (ColumnSearch){relation, METRIC_COLUMN}, aggregate_in(call),
			 METRICS_ARGUMENT);
	PG_RETURN_POINTER(call);
}

SQL_FUNCTION(profile_store_request_support)
{
	const SupportRequestSimplify *request = (void *) PG_GETARG_POINTER(0);
	ColumnSearch search = {.column = 1};
	FuncExpr *call;

	if (!IsA(request, SupportRequestSimplify) || request->root == NULL ||
		request->root->parse == NULL)
		PG_RETURN_POINTER(NULL);
	search.relation = relation_of(request->root->parse, request->fcall);
	if (search.relation != 0)
		search_joins(&search, (Node *) request->root->parse->jointree);
	if (search.value == NULL)
		PG_RETURN_POINTER(NULL);

	call = copyObjectImpl(request->fcall);
	linitial(call->args) = copyObjectImpl(search.value);
	PG_RETURN_POINTER(call);
}
