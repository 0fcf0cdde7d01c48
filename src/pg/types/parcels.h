/*
 * parcels.h
 *		Gets a large merge out of a subquery or of PL/pgSQL without encoding it.
 */
#ifndef PROFILE_PG_TYPES_PARCELS_H
#define PROFILE_PG_TYPES_PARCELS_H

#include "pg/datum/datum.h"

#include "nodes/primnodes.h"

/*
 * For a support function: a copy of the call in which the scalar subqueries
 * that give profiles hand over parcels, or NULL if it has none.  The function
 * must take its profiles with arg_value() or arg_stored().
 */
extern FuncExpr *call_with_parcels(const FuncExpr *call, Oid support);

/*
 * A copy of (SELECT p ...) as (SELECT profile_parcel(p)::profile ...), given
 * that function.  Nothing else in the query may use its column.
 */
extern Node *send_as_parcel(const Node *subquery, Oid packer);

/*
 * The function with this name and these arguments in the extension of another,
 * or InvalidOid.  It is not looked up as the user would, who may have no right
 * to use the schema.  Others may have put functions there too.
 */
extern Oid sibling_of(Oid function, const char *name, const Oid *types,
					  int count);

/* A rewrite must not bring in a function that is missing or was revoked. */
extern bool may_execute(Oid function);

#endif
