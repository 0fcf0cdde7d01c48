/*
 * costs.c
 *		Tells the planner that a function is cheap on an expanded thin value.
 *
 * A function's declared COST is that of a plain value, which must be fetched,
 * decompressed and decoded.  A thin value that comes straight from
 * profile_expand() needs none of that, and takes about a fortieth of the time.
 * At the declared cost, a merge of 100,000 thin rows would be compiled by JIT,
 * and compiling the expressions of every partition takes longer than the merge.
 *
 * So the functions that are fast on such values share one planner support
 * function.  It estimates what fraction of the rows have a thin value as their
 * first argument, and weighs the two costs by it.  The fraction matters in a
 * store, where the argument is coalesce(fresh, profile_expand(thin, s)): a few
 * thousand fresh rows are worth a parallel plan, and as many thin rows are not.
 */
#include "pg/types/parcels.h"

#include "access/htup_details.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/types/parallel_top.h"

/*
 * The COST of a call on a thin value: a microsecond, for one pass over its
 * stacks.  Calls that read the samples too, such as a filter by thread, take up
 * to fifty times that.  They are not charged more, since the planner would
 * answer with JIT, which cannot speed them up.
 */
#define THIN_COST 50

typedef struct CostContext
{
	PlannerInfo *root;
	Oid support;	  /* profile_expand_support() itself */
	bool only_merges; /* whether a thin value counts only in a merge */
} CostContext;

/* The relation that a column belongs to, or NULL if it is not planned yet. */
static const RelOptInfo *
relation_of(const PlannerInfo *root, const Var *var)
{
	if (root->simple_rel_array == NULL || var->varlevelsup > 0 ||
		IS_SPECIAL_VARNO(var->varno) ||
		var->varno >= root->simple_rel_array_size)
		return NULL;
	return root->simple_rel_array[var->varno];
}

/* Without statistics, a nullable column is assumed to hold only nulls. */
static double
not_null_in_table(Oid table, const char *column)
{
	HeapTuple tuple = SearchSysCacheAttName(table, column);
	Form_pg_attribute attribute;
	AttrNumber number;
	double fraction;

	if (!HeapTupleIsValid(tuple))
		return 0;
	attribute = (Form_pg_attribute) GETSTRUCT(tuple);
	number = attribute->attnum;
	fraction = attribute->attnotnull ? 1 : 0;
	ReleaseSysCache(tuple);

	tuple = SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(table),
							Int16GetDatum(number), BoolGetDatum(false));
	if (HeapTupleIsValid(tuple))
	{
		fraction = 1 - ((Form_pg_statistic) GETSTRUCT(tuple))->stanullfrac;
		ReleaseSysCache(tuple);
	}
	return fraction;
}

/*
 * The fraction of the scanned rows in which a table's column is not null.
 *
 * It adds up the partitions that the query reads.  The statistics of their
 * parent would not do: they count the pruned partitions too, and autovacuum
 * does not collect them.
 */
static double
not_null_in_scan(const PlannerInfo *root, const Var *var)
{
	const RelOptInfo *parent = relation_of(root, var);
	const char *column;
	double rows = 0;
	double not_null = 0;

	if (parent == NULL || parent->rtekind != RTE_RELATION)
		return 0;
	column = get_attname(root->simple_rte_array[var->varno]->relid,
						 var->varattno, true);
	for (int i = 1; column && i < root->simple_rel_array_size; i++)
	{
		const RelOptInfo *rel = root->simple_rel_array[i];
		const RangeTblEntry *table = root->simple_rte_array[i];

		if (rel == NULL || table->inh ||
			(rel != parent &&
			 !bms_is_member(var->varno, rel->top_parent_relids)))
			continue;
		rows += rel->rows;
		not_null += rel->rows * not_null_in_table(table->relid, column);
	}
	return rows > 0 ? not_null / rows : 0;
}

/*
 * These recurse over an expression, as the planner itself does, and
 * thin_fraction() checks the depth of the stack.
 */
/* NOLINTBEGIN(misc-no-recursion) */
static double thin_fraction(const CostContext *e, Node *expression);

/* An argument counts for the rows in which all before it are null. */
static double
thin_fraction_of_coalesce(const CostContext *e, const CoalesceExpr *coalesce)
{
	double remaining = 1;
	ListCell *cell;

	foreach (cell, coalesce->args)
	{
		Node *argument = lfirst(cell);
		double thin = thin_fraction(e, argument);

		if (thin > 0 || !IsA(argument, Var))
			return remaining * thin;
		remaining *= 1 - not_null_in_scan(e->root, (Var *) argument);
	}
	return 0;
}

/* A transform of a thin value is as cheap to read as that value. */
static double
thin_fraction_of_call(const CostContext *e, const FuncExpr *call)
{
	bool is_expand;

	if (e->only_merges || get_func_support(call->funcid) != e->support)
		return 0;
	is_expand = exprType(linitial(call->args)) != call->funcresulttype;
	return is_expand ? 1 : thin_fraction(e, linitial(call->args));
}

static double
thin_fraction_of_input(const CostContext *e, const AggTransInfo *state)
{
	if (get_func_support(state->transfn_oid) != e->support)
		return 0;
	return thin_fraction(
		&(CostContext){e->root, e->support},
		(Node *) linitial_node(TargetEntry, state->args)->expr);
}

/* A merge returns a lazy value too. */
static double
thin_fraction_of_merge(const CostContext *e, const Aggref *merge)
{
	List *states = e->root->aggtransinfos;

	if (merge->agglevelsup > 0 || merge->aggtransno < 0 ||
		merge->aggtransno >= list_length(states))
		return 0;
	return thin_fraction_of_input(e, list_nth(states, merge->aggtransno));
}

/* Follows a column into a subquery that was not pulled up, as with LIMIT. */
static double
thin_fraction_of_column(const CostContext *e, const Var *var)
{
	const RelOptInfo *rel = relation_of(e->root, var);
	const TargetEntry *column;

	/* Sorting flattens a lazy value. */
	if (rel == NULL || rel->subroot == NULL || rel->subroot->parse->sortClause)
		return 0;
	column = get_tle_by_resno(rel->subroot->parse->targetList, var->varattno);
	return column ? thin_fraction(&(CostContext){rel->subroot, e->support,
												 e->only_merges},
								  (Node *) column->expr)
				  : 0;
}

/* The fraction of rows in which a profile expression is a lazy thin value. */
static double
thin_fraction(const CostContext *e, Node *expression)
{
	check_stack_depth();
	switch (nodeTag(expression))
	{
		case T_FuncExpr:
			return thin_fraction_of_call(e, (FuncExpr *) expression);
		case T_CoalesceExpr:
			return thin_fraction_of_coalesce(e, (CoalesceExpr *) expression);
		case T_Aggref:
			return thin_fraction_of_merge(e, (Aggref *) expression);
		case T_Var:
			return thin_fraction_of_column(e, (Var *) expression);
		case T_PlaceHolderVar:
			return thin_fraction(
				e, (Node *) ((PlaceHolderVar *) expression)->phexpr);
		default:
			return 0;
	}
}
/* NOLINTEND(misc-no-recursion) */

/*
 * The request for a transition or final function does not say which aggregate
 * it is for.  The planner asks once for each and adds the answers, so the mean
 * over those that use this function gives the right sum.
 */
static double
thin_fraction_of_aggregates(const CostContext *e, Oid function)
{
	double sum = 0;
	int count = 0;
	ListCell *cell;

	foreach (cell, e->root->agginfos)
	{
		const AggInfo *aggregate = lfirst(cell);
		const AggTransInfo *state =
			list_nth(e->root->aggtransinfos, aggregate->transno);

		if (state->transfn_oid == function ||
			aggregate->finalfn_oid == function)
		{
			sum += thin_fraction_of_input(e, state);
			count++;
		}
	}
	return count > 0 ? sum / count : 0;
}

static double
thin_fraction_of_request(const SupportRequestCost *request, Oid support,
						 bool only_merges)
{
	CostContext e = {request->root, support, only_merges};

	if (request->root == NULL)
		return 0;
	if (request->node == NULL)
		return thin_fraction_of_aggregates(&e, request->funcid);
	if (IsA(request->node, FuncExpr))
		return thin_fraction(&e, linitial(((FuncExpr *) request->node)->args));
	if (IsA(request->node, OpExpr))
		return thin_fraction(&e, linitial(((OpExpr *) request->node)->args));
	return 0;
}

static double
declared_cost(Oid function)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	double cost;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	cost = ((Form_pg_proc) GETSTRUCT(tuple))->procost;
	ReleaseSysCache(tuple);
	return cost;
}

/* Returns NULL to leave the declared cost as it is. */
static Node *
estimate_cost(SupportRequestCost *request, Oid support, bool only_merges)
{
	double thin = thin_fraction_of_request(request, support, only_merges);

	if (thin <= 0)
		return NULL;
	request->startup = 0;
	request->per_tuple =
		cpu_operator_cost *
		(thin * THIN_COST + (1 - thin) * declared_cost(request->funcid));
	return (Node *) request;
}

/*
 * The support function of profile_expand(), and of each function whose first
 * argument is a profile that it can read without decoding it.  It also passes
 * parcels, since a function can have only one.  A predicate gets none: it would
 * flatten the parcel in each call, where the subquery does that once.
 */
SQL_FUNCTION(profile_expand_support)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);
	Oid self = fcinfo->flinfo->fn_oid;

	if (IsA(request, SupportRequestSimplify))
	{
		const FuncExpr *call = ((SupportRequestSimplify *) request)->fcall;

		if (call->funcresulttype != BOOLOID)
			PG_RETURN_POINTER(call_with_parcels(call, self));
	}
	if (IsA(request, SupportRequestCost))
		PG_RETURN_POINTER(
			estimate_cost((SupportRequestCost *) request, self, false));
	PG_RETURN_POINTER(NULL);
}

/*
 * The support function of those that read a whole merge, such as flamegraph().
 * They are not cheap on a thin row.  But the planner often expects a group for
 * each row, as from GROUP BY at::date, and charging for all of those would
 * bring on JIT's slowest mode.  So they count as cheap on a merge of thin rows.
 */
SQL_FUNCTION(profile_parcel_support)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);
	Oid internal = INTERNALOID;

	if (!IsA(request, SupportRequestCost))
		return profile_expand_support(fcinfo);
	PG_RETURN_POINTER(
		estimate_cost((SupportRequestCost *) request,
					  sibling_of(fcinfo->flinfo->fn_oid,
								 "profile_expand_support", &internal, 1),
					  true));
}

SQL_FUNCTION(profile_top_support)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);
	FuncExpr *call = IsA(request, SupportRequestSimplify)
						 ? top_in_parallel((SupportRequestSimplify *) request,
										   fcinfo->flinfo->fn_oid)
						 : NULL;

	return call ? PointerGetDatum(call) : profile_parcel_support(fcinfo);
}
