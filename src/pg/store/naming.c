/*
 * naming.c
 *		Names the frames of a store's new row, and tells which rows need that.
 */
#include "pg/store/naming.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "parser/parse_func.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/scratch.h"
#include "base/slices.h"
#include "model/unnamed.h"
#include "storage/symbols.h"

/* Once its last row has expired, VACUUM truncates the table. */
bool
has_debug_files(Oid store)
{
	Oid table = get_relname_relid("debug_files", store);
	Relation relation =
		OidIsValid(table) ? try_relation_open(table, AccessShareLock) : NULL;
	bool has_pages;

	if (relation == NULL)
		return false;
	has_pages = relation->rd_rel->relkind == RELKIND_RELATION &&
				RelationGetNumberOfBlocks(relation) > 0;
	relation_close(relation, AccessShareLock);
	return has_pages;
}

/* Few other frames have a column, but some agents for Node.js send none. */
static bool
may_be_of_script(const Profile *p, const Frame *frame)
{
	Str file = string_at(p, frame->file);

	return frame->column != 0 || slice_contains(file, STR(".js")) ||
		   slice_contains(file, STR(".mjs")) ||
		   slice_contains(file, STR(".cjs"));
}

bool
may_lack_names(const Stored *stored)
{
	MemoryContext caller = begin_scratch("profile frames");
	const Profile *p = stored_decode_frames(stored);
	bool may_lack = false;

	for (uint32 f = 0; f < p->frames.keys.count && !may_lack; f++)
	{
		BuildAddress place;

		may_lack = may_be_of_script(p, frame_at(p, f)) ||
				   frame_is_unnamed(p, frame_at(p, f), &place);
	}
	end_scratch(caller);
	return may_lack;
}

/* Only the extension's own function has exactly these types in its schema. */
Datum
name_new_row(FunctionCallInfo caller, Oid store, const Oid *types,
			 const Datum *values)
{
	char *schema =
		get_namespace_name(get_func_namespace(caller->flinfo->fn_oid));
	Oid arguments[] = {REGNAMESPACEOID, types[0], types[1], types[2], types[3]};
	Oid function = LookupFuncName(
		list_make2(makeString(schema), makeString("profile_store_with_names")),
		lengthof(arguments), arguments, false);

	return OidFunctionCall5(function, ObjectIdGetDatum(store), values[0],
							values[1], values[2], values[3]);
}

/* A thin value has no frames of its own, and so no quick answer. */
SQL_FUNCTION(profile_store_may_lack)
{
	const Value *value = arg_value(fcinfo, 0, NEED_STACKS);

	PG_RETURN_BOOL(value->form != VALUE_PLAIN || may_lack_names(value->stored));
}

SQL_FUNCTION(profile_store_symbols_may_lack)
{
	PG_RETURN_BOOL(may_lack_names(symbols_open(arg_bytes(fcinfo, 0))));
}
