/*
 * debug_kinds.c
 *		What is done with a debug file of any kind.
 */
#include "storage/debug_kinds.h"

#include "storage/debug_native.h"
#include "storage/debug_source_map.h"

static const struct
{
	const char *name;

	/* Decodes every block, so that no later lookup can fail. */
	void (*check)(DebugFile *file);
} kinds[DEBUG_KIND_COUNT] = {
	[DEBUG_NATIVE] = {"native", native_check},
	[DEBUG_SOURCE_MAP] = {"source map", source_map_check},
};

const char *
debug_kind_name(DebugKind kind)
{
	return kinds[kind].name;
}

void
debug_file_receive(StringInfo out, Str bytes)
{
	int start = out->len;
	DebugFile *file;

	check_limit(bytes.len, MAX_STORED_BYTES, "size in bytes of a debug file");
	file = debug_file_open(source_in_memory(bytes));
	kinds[file->header.kind].check(file);
	append_str(out, bytes);
	debug_file_seal(out, start);
}
