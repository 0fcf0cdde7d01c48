/*
 * naming.h
 *		Names the frames of a store's new row; see sql/store/naming.sql.
 */
#ifndef PROFILE_PG_STORE_NAMING_H
#define PROFILE_PG_STORE_NAMING_H

#include "pg/datum/datum.h"

/*
 * Whether the store's table of debug files may have a row.  This runs no query,
 * and keeps its answer in the trigger's fn_extra, so that a store without any
 * pays next to nothing for each insert.
 */
extern bool has_debug_files(FunctionCallInfo trigger, Oid store);

/*
 * The profile with the names that the store has for it.  The arrays have the
 * row's service, kind, tags and profile, which is also given opened.  The
 * caller must be a function of the extension.
 */
extern Datum name_new_row(FunctionCallInfo caller, Oid store, const Oid *types,
						  const Datum *values, const Stored *stored);

#endif
