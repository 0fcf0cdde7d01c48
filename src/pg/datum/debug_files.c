/*
 * debug_files.c
 *		Applies debug files that are given as datums.
 */
#include "pg/datum/debug_files.h"

#include "access/detoast.h"

#include "analysis/transform/symbolize.h"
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

/* The pool's open file of this digest, made to read from this row's datum. */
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

/* The value's scripts with their maps.  Only a source map makes it decode. */
static const Scripts *
mapped_scripts(const Value *value, DebugFile *const *files, uint32 count)
{
	for (uint32 i = 0; i < count; i++)
	{
		if (files[i]->header.kind == DEBUG_SOURCE_MAP)
		{
			Scripts *scripts =
				profile_scripts(value_decode(value_settle(value)));

			choose_source_maps(scripts, files, count);
			return scripts;
		}
	}
	return new_array(Scripts, 1);
}

/* Rows share a rule if they have the same files, and tie them alike. */
static Str
rule_key(DebugFile *const *files, uint32 count, const Scripts *scripts)
{
	StringInfo key = makeStringInfo();

	put_str(key, (Str){(const char *) files, count * sizeof(DebugFile *)});
	for (uint32 i = 0; i < scripts->list.count; i++)
	{
		const Script *script = &scripts->list.items[i];

		if (script->map == NULL)
			continue;
		put_str(key, script->url);
		append_str(key, script->map->digest);
	}
	return str_of_buffer(key);
}

StackMap *
naming_map(Pool *pool, const Value *value, const Datum *files, uint32 count)
{
	DebugFile **opened = new_array(DebugFile *, count);
	const Scripts *scripts;
	Str key;
	StackMap *map;

	for (uint32 i = 0; i < count; i++)
		opened[i] = open_file(pool, files[i]);
	scripts = mapped_scripts(value, opened, count);
	key = rule_key(opened, count, scripts);
	map = pool_find_note(pool, NOTE_OF_OWNER, key);
	if (map == NULL)
	{
		MemoryContext caller = pool_enter(pool);

		map = stack_map_create(pool->symbols, pool->symbols, true,
							   symbolize_rule(opened, count, scripts));
		pool_add_note(pool, NOTE_OF_OWNER, key, map);
		pool_leave(pool, caller);
	}
	return map;
}

Value *
symbolize_value(Pool *pool, const Value *value, const Datum *files,
				uint32 count)
{
	StackMap *map = naming_map(pool, value, files, count);

	if (value->form == VALUE_PLAIN)
	{
		uint32 known = pool->symbols->frames.keys.count;
		MemoryContext caller;

		value = value_pooled(value, pool);
		caller = pool_enter(pool);
		symbolize_ahead(map->rule, pool->symbols, known,
						pool->symbols->frames.keys.count);
		pool_leave(pool, caller);
	}
	return restack(value, pool, map);
}
