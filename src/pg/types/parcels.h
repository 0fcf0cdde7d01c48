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

#endif
