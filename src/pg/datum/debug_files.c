/*
 * debug_files.c
 *		Applies debug files that are given as datums.
 */
#include "pg/datum/debug_files.h"

#include "access/detoast.h"

#include "analysis/transform/symbolize.h"
#include "pg/datum/site.h"
#include "storage/restack.h"

/*
 * A slice of a compressed datum is decompressed from its start.  The type is
 * not compressed unless a column says so, and then it is read once and whole.
 */
static ValueSource
file_source(Datum file)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(file);

	if (VARATT_IS_COMPRESSED(value) ||
		(VARATT_IS_EXTERNAL_ONDISK(value) &&
		 toast_datum_size(file) + VARHDRSZ < toast_raw_datum_size(file)))
		file = PointerGetDatum(detoast_attr(value));
	return datum_source(file);
}

/* The site's open file of this digest, made to read from this row's datum. */
static DebugFile *
open_file(Pool *pool, Datum datum)
{
	ValueSource source = file_source(datum);
	Str digest = debug_file_digest(source);
	DebugFile *file = pool_find_note(pool, NOTE_OF_DEBUG_FILE, digest);

	if (file == NULL)
	{
		MemoryContext caller = pool_enter(pool);

		file = debug_file_open(source);
		pool_add_note(pool, NOTE_OF_DEBUG_FILE, digest, file);
		pool_leave(pool, caller);
	}
	file->source = source;
	return file;
}

Value *
symbolize_value(FunctionCallInfo fcinfo, const Value *value, const Datum *files,
				uint32 count)
{
	Pool *pool = site_pool(fcinfo, true);
	DebugFile **opened = new_array(DebugFile *, count);
	Str key = {(const char *) opened, count * sizeof(DebugFile *)};
	StackMap *map;

	for (uint32 i = 0; i < count; i++)
		opened[i] = open_file(pool, files[i]);
	map = pool_find_note(pool, NOTE_OF_OWNER, key);
	if (map == NULL)
	{
		MemoryContext caller = pool_enter(pool);

		map = stack_map_create(pool->symbols, pool->symbols, true,
							   symbolize_rule(opened, count));
		pool_add_note(pool, NOTE_OF_OWNER, key, map);
		pool_leave(pool, caller);
	}
	return restack(value, pool, map);
}
