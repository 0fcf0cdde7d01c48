/*
 * hints.c
 *		Passes conditions on a store's views to the functions behind them.
 *
 * The views hot_functions and function_history get their rows from
 *
 *		(SELECT profile_store_tally_to_list(functions, p, NULL, NULL, false)
 *		 FROM ...) AS added (sums),
 *		profile_store_weights(sums, ...)
 *
 * The planner cannot push a condition into a function.  So this support
 * function looks for conditions on the columns name, metric and is_default, and
 * puts their values in place of those constants.  The conditions stay where
 * they are, and one that is not recognized only costs time.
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
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

/* Columns of profile_store_weights(), from 1. */
#define METRIC_COLUMN 1
#define IS_DEFAULT_COLUMN 3
#define NAME_COLUMN 5

/* The aggregate that takes the hints, and its arguments for them, from 0. */
#define AGGREGATE_NAME "profile_store_tally_to_list"
#define NAMES_ARGUMENT 2
#define METRICS_ARGUMENT 3
#define ONLY_DEFAULT_ARGUMENT 4

typedef struct ColumnSearch
{
	Index relation;
	AttrNumber column;
	Node *value;  /* what it must equal, if that was found */
	Expr *values; /* or an array of which it must equal one */
	bool is_true; /* the column is itself a condition */
} ColumnSearch;

/* These recurse as the planner does, and check the depth of the stack. */
/* NOLINTBEGIN(misc-no-recursion) */

/* Whether an expression has anything that only its own query level knows. */
static bool
is_local(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param))
		return ((Param *) node)->paramkind != PARAM_EXTERN;
	return IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, SubPlan) ||
		   expression_tree_walker(node, is_local, unused);
}

static bool
is_column(const ColumnSearch *search, const Node *node)
{
	const Var *var = (const Var *) node;

	return IsA(node, Var) && var->varlevelsup == 0 &&
		   var->varno == search->relation && var->varattno == search->column;
}

static const Node *
without_is_true(const Node *condition)
{
	const BooleanTest *test = (const BooleanTest *) condition;

	return IsA(test, BooleanTest) && test->booltesttype == IS_TRUE
			   ? (Node *) test->arg
			   : condition;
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
		Node *other = list_nth(operands, 1 - side);

		if (is_column(search, list_nth(operands, side)) &&
			!is_local(other, NULL) && !contain_volatile_functions(other))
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

		if (is_column(search, without_is_true(lfirst(cell))))
			search->is_true = true;
		else if (IsA(one, OpExpr) &&
				 (other = compared_with(search, one->args, one->opno,
										one->inputcollid)))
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

/* The call of that aggregate which gives the first argument, or NULL. */
static Aggref *
aggregate_in(const Query *query, const FuncExpr *call)
{
	const Var *sums = linitial(call->args);
	const Query *source;
	Aggref *aggregate;

	if (!IsA(sums, Var) || sums->varlevelsup != 0)
		return NULL;
	source = rt_fetch(sums->varno, query->rtable)->subquery;
	if (source == NULL || list_length(source->targetList) != 1)
		return NULL;
	aggregate = (Aggref *) linitial_node(TargetEntry, source->targetList)->expr;
	if (!IsA(aggregate, Aggref) ||
		get_func_namespace(aggregate->aggfnoid) !=
			get_func_namespace(call->funcid) ||
		strcmp(get_func_name(aggregate->aggfnoid), AGGREGATE_NAME) != 0 ||
		list_length(aggregate->aggargtypes) != ONLY_DEFAULT_ARGUMENT + 1)
		return NULL;
	return aggregate;
}

static ColumnSearch
search_query(const Query *query, Index relation, AttrNumber column)
{
	ColumnSearch search = {relation, column};

	search_joins(&search, (Node *) query->jointree);
	return search;
}

/* The subquery is the planner's own copy, and is planned later. */
static void
add_hint(ColumnSearch search, Aggref *aggregate, int argument)
{
	TargetEntry *hint = list_nth(aggregate->args, argument);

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
	Aggref *aggregate;
	Index relation;

	if (!IsA(request, SupportRequestSimplify) || request->root == NULL ||
		request->root->parse == NULL)
		PG_RETURN_POINTER(NULL);
	query = request->root->parse;
	relation = relation_of(query, request->fcall);
	aggregate = relation ? aggregate_in(query, request->fcall) : NULL;
	if (aggregate == NULL)
		PG_RETURN_POINTER(NULL);

	add_hint(search_query(query, relation, NAME_COLUMN), aggregate,
			 NAMES_ARGUMENT);
	add_hint(search_query(query, relation, METRIC_COLUMN), aggregate,
			 METRICS_ARGUMENT);
	if (search_query(query, relation, IS_DEFAULT_COLUMN).is_true)
		list_nth_node(TargetEntry, aggregate->args, ONLY_DEFAULT_ARGUMENT)
			->expr = (Expr *) makeBoolConst(true, false);
	PG_RETURN_POINTER(NULL);
}

SQL_FUNCTION(profile_store_request_support)
{
	const SupportRequestSimplify *request = (void *) PG_GETARG_POINTER(0);
	ColumnSearch search = {0};
	FuncExpr *call;
	Index relation;

	if (!IsA(request, SupportRequestSimplify) || request->root == NULL ||
		request->root->parse == NULL)
		PG_RETURN_POINTER(NULL);
	relation = relation_of(request->root->parse, request->fcall);
	if (relation != 0)
		search = search_query(request->root->parse, relation, 1);
	if (search.value == NULL)
		PG_RETURN_POINTER(NULL);

	call = copyObjectImpl(request->fcall);
	linitial(call->args) = copyObjectImpl(search.value);
	PG_RETURN_POINTER(call);
}
