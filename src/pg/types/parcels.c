/*
 * parcels.c
 *		Gets a large merge out of a subquery or of PL/pgSQL without encoding it.
 *
 * Both flatten a lazy value, and the union of a large merge costs several times
 * what its top list or flame graph does.  So the merge leaves them as a parcel
 * (storage/parcel.h), of type bytea.  SQL has no way to make a profile of one,
 * so a parcel cannot get into a column.  Only the two callers here can, and
 * they pass it straight to code that knows what it is.
 */
#include "pg/types/parcels.h"

#include "catalog/dependency.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/datum/lazy.h"

/* Any other value than a large merge is returned as it is. */
SQL_FUNCTION(profile_parcel)
{
	return lazy_parcel_datum(PG_GETARG_DATUM(0));
}

Oid
sibling_of(Oid function, const char *name, const Oid *types, int count)
{
	Oid found = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid,
								CStringGetDatum(name),
								PointerGetDatum(buildoidvector(types, count)),
								ObjectIdGetDatum(get_func_namespace(function)));

	if (!OidIsValid(found) ||
		getExtensionOfObject(ProcedureRelationId, found) !=
			getExtensionOfObject(ProcedureRelationId, function))
		return InvalidOid;
	return found;
}

bool
may_execute(Oid function)
{
	return OidIsValid(function) &&
		   DatumGetBool(DirectFunctionCall2(has_function_privilege_id,
											ObjectIdGetDatum(function),
											CStringGetTextDatum("EXECUTE")));
}

/*
 * The column of a scalar subquery, if nothing else in that query uses it.  One
 * that is relabeled has been replaced already, or is of a domain.
 */
static TargetEntry *
replaceable_column(const Node *argument)
{
	const SubLink *link = (const SubLink *) argument;
	const Query *query;
	TargetEntry *column;

	if (!IsA(argument, SubLink) || link->subLinkType != EXPR_SUBLINK)
		return NULL;
	query = castNode(Query, link->subselect);
	column = linitial_node(TargetEntry, query->targetList);
	if (query->setOperations || column->ressortgroupref != 0 ||
		IsA(column->expr, RelabelType))
		return NULL;
	return column;
}

/*
 * The type must stay the same, since postgres_fdw may send the result to
 * another server.  It does so with the output function, which opens the parcel.
 */
Node *
send_as_parcel(const Node *subquery, Oid packer)
{
	Node *copy = copyObjectImpl(subquery);
	TargetEntry *column = replaceable_column(copy);
	FuncExpr *parcel =
		makeFuncExpr(packer, BYTEAOID, list_make1(column->expr), InvalidOid,
					 InvalidOid, COERCE_EXPLICIT_CALL);

	column->expr =
		(Expr *) makeRelabelType((Expr *) parcel, exprType(subquery), -1,
								 InvalidOid, COERCE_IMPLICIT_CAST);
	return copy;
}

FuncExpr *
call_with_parcels(const FuncExpr *call, Oid support)
{
	FuncExpr *copy = NULL;

	for (int i = 0; i < list_length(call->args); i++)
	{
		const Node *argument = list_nth(call->args, i);
		Oid type = exprType(argument);
		Oid packer = replaceable_column(argument)
						 ? sibling_of(support, "profile_parcel", &type, 1)
						 : InvalidOid;

		if (!may_execute(packer))
			continue;
		if (copy == NULL)
			copy = copyObjectImpl(call);
		lfirst(list_nth_cell(copy->args, i)) = send_as_parcel(argument, packer);
	}
	return copy;
}

/* Passes its arguments to profile_store_parcel(), and opens the result. */
SQL_FUNCTION(profile_store_merged)
{
	Oid self = fcinfo->flinfo->fn_oid;
	FunctionCallInfo call = palloc(SizeForFunctionCallInfo(PG_NARGS()));
	FmgrInfo function;
	Datum parcel;
	Oid *types;
	int count;

	get_func_signature(self, &types, &count);
	fmgr_info(sibling_of(self, "profile_store_parcel", types, count),
			  &function);
	InitFunctionCallInfoData(*call, &function, PG_NARGS(), PG_GET_COLLATION(),
							 NULL, NULL);
	memcpy(call->args, fcinfo->args, PG_NARGS() * sizeof(NullableDatum));
	parcel = FunctionCallInvoke(call);
	if (call->isnull)
		PG_RETURN_NULL();
	return datum_is_parcel(parcel) ? lazy_datum(datum_value(parcel, NEED_ALL))
								   : parcel;
}
