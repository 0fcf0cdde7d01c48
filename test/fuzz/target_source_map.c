/*
 * target_source_map.c
 *		A source map as JSON, or in the stored form, and lookups in it.
 */
#include "targets.h"

#include "analysis/transform/bundled_frame.h"
#include "checks.h"
#include "formats/source_map/read.h"
#include "storage/debug_kinds.h"

static void
read_step(void *bytes)
{
	StringInfo out = makeStringInfo();

	source_map_put(
		out, read_source_map(*(Str *) bytes, (BundleFacts){STR("app.js")}));
	*(Str *) bytes = exact_copy(str_of_buffer(out));
}

/* Names a frame at and after each of the first mappings, in several ways. */
static void
lookup_step(void *bytes)
{
	static const char *const names[] = {"n", "#n", "n.run", "get n",
										"(anonymous)"};
	DebugFile *map = debug_file_open(source_in_memory(*(Str *) bytes));
	Profile *p = profile_create(FORMAT_SQL, DETAIL_STACKS);

	if (map->header.kind != DEBUG_SOURCE_MAP)
		return;
	for (uint32 i = 0; i < Min(map->header.locations * 4, 400); i++)
	{
		Position at = source_map_mapping(map, i / 4)->generated;
		Frame frame = {
			.name = profile_name(p, str_of(names[i % lengthof(names)])),
			.line = at.line + 1,
			.column = (int32) Min((int64) at.column + i % 4, PG_INT32_MAX)};

		profile_frame(p, original_frame(p, frame, map));
	}
}

FUZZ_TARGET(source_map)
{
	if (may_refuse(read_step, &input))
		debug_file_receive(makeStringInfo(), input);
	may_refuse(lookup_step, &input);
}
