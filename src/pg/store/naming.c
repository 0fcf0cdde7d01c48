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
#include "utils/snapmgr.h"

#include "analysis/transform/symbolize.h"
#include "base/scratch.h"
#include "base/slices.h"
#include "model/unnamed.h"
#include "pg/store/statements.h"
#include "storage/symbols.h"

/* Once its last row has expired, VACUUM truncates the table. */
static bool
table_has_pages(Oid store)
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

/* The latest answer for a statement, which inserts into one store. */
typedef struct LastLook
{
	uint64 completions;
	bool has_pages;
} LastLook;

/*
 * A snapshot counts the transactions that have ended.  While that count stays
 * the same, no upload has committed.  At REPEATABLE READ it always does, and a
 * later upload would not be visible.  A file that this very statement adds
 * names its rows afterwards, like those that were there before.
 */
bool
has_debug_files(FunctionCallInfo trigger, Oid store)
{
	uint64 completions = GetTransactionSnapshot()->snapXactCompletionCount;
	LastLook *last = trigger->flinfo->fn_extra;

	if (last != NULL && last->completions == completions)
		return last->has_pages;
	if (last == NULL)
		last = MemoryContextAlloc(trigger->flinfo->fn_mcxt, sizeof(LastLook));
	*last = (LastLook){completions, table_has_pages(store)};
	trigger->flinfo->fn_extra = last;
	return last->has_pages;
}

/* A column suggests a script, but some agents for Node.js send none. */
static bool
may_be_of_script(const Profile *p, const Frame *frame)
{
	Str file = string_at(p, frame->file);

	return frame->column != 0 || slice_contains(file, STR(".js")) ||
		   slice_contains(file, STR(".mjs")) ||
		   slice_contains(file, STR(".cjs"));
}

static bool
may_lack_names(const Profile *p)
{
	for (uint32 f = 0; f < p->frames.keys.count; f++)
	{
		BuildAddress place;

		if (may_be_of_script(p, frame_at(p, f)) ||
			frame_is_unnamed(p, frame_at(p, f), &place))
			return true;
	}
	return false;
}

static bool
stored_may_lack_names(const Stored *stored)
{
	MemoryContext caller = begin_scratch("profile frames");
	bool may_lack = may_lack_names(stored_decode_frames(stored));

	end_scratch(caller);
	return may_lack;
}

/*
 * The ids of the files that the value needs, or NULL if no file could apply to
 * it.  A script may need a map that has no id.
 */
static ArrayType *
wanted_ids(const Value *value)
{
	MemoryContext caller = begin_scratch("profile frames");
	const Profile *p = value->form == VALUE_PLAIN
						   ? stored_decode_frames_and_meta(value->stored)
						   : value_decode(value);
	ArrayBuildState *ids = NULL;

	if (may_lack_names(p))
	{
		MissingFiles files = needed_files(p);

		ids = initArrayResult(TEXTOID, caller, false);
		for (uint32 i = 0; i < files.count; i++)
		{
			if (files.items[i].id.data != NULL)
				accumArrayResult(ids, text_datum(files.items[i].id), false,
								 TEXTOID, caller);
		}
	}
	end_scratch(caller);
	return ids ? DatumGetArrayTypeP(makeArrayResult(ids, caller)) : NULL;
}

/* Only the extension's own function has exactly these types in its schema. */
Datum
name_new_row(FunctionCallInfo caller, Oid store, const Oid *types,
			 const Datum *values, const Stored *stored)
{
	ArrayType *wanted = wanted_ids(value_of_stored(stored));
	Oid arguments[] = {REGNAMESPACEOID, types[0], types[1],
					   types[2],		types[3], TEXTARRAYOID};
	Oid function;

	if (wanted == NULL)
		return values[3];
	function =
		LookupFuncName(list_make2(makeString(extension_schema(caller)),
								  makeString("profile_store_with_names")),
					   lengthof(arguments), arguments, false);
	return OidFunctionCall6(function, ObjectIdGetDatum(store), values[0],
							values[1], values[2], values[3],
							PointerGetDatum(wanted));
}

SQL_FUNCTION(profile_store_wanted)
{
	ArrayType *wanted = wanted_ids(arg_value(fcinfo, 0, NEED_ALL));

	if (wanted == NULL)
		PG_RETURN_NULL();
	PG_RETURN_ARRAYTYPE_P(wanted);
}

/* A thin value has no frames of its own, and so no quick answer. */
SQL_FUNCTION(profile_store_may_lack)
{
	const Value *value = arg_value(fcinfo, 0, NEED_STACKS);

	PG_RETURN_BOOL(value->form != VALUE_PLAIN ||
				   stored_may_lack_names(value->stored));
}

SQL_FUNCTION(profile_store_symbols_may_lack)
{
	PG_RETURN_BOOL(stored_may_lack_names(symbols_open(arg_bytes(fcinfo, 0))));
}
