/*
 * missing_files.c
 *		Lists the debug files that a profile needs, with their weights.
 */
#include "analysis/transform/symbolize.h"

#include "analysis/transform/bundled_frame.h"
#include "model/unnamed.h"

/* Whether a debug file could name the frame.  If so, says which. */
static bool
needs_file(const Profile *p, const Scripts *scripts, const Frame *frame,
		   MissingFile *file)
{
	const Script *script = script_of_frame(scripts, p, frame);
	BuildAddress place;

	/* A map cannot place a frame without a column in a minified line. */
	if (script && (script->debug_id.data || script->is_minified) &&
		frame_column(p, frame) > 0)
	{
		*file = (MissingFile){DEBUG_SOURCE_MAP, script->debug_id, script->path};
		return true;
	}
	if (!frame_is_unnamed(p, frame, &place))
		return false;
	*file =
		(MissingFile){DEBUG_NATIVE, place.build, string_at(p, frame->module)};
	return true;
}

/* Lists the files, and returns the one that each frame needs, or NOT_FOUND. */
static uint32 *
list_files(const Profile *p, MissingFiles *files)
{
	uint32 *needed = raw_array(uint32, p->frames.keys.count);
	const Scripts *scripts = profile_scripts(p);
	Dict keys = {0};

	for (uint32 f = 0; f < p->frames.keys.count; f++)
	{
		MissingFile file;
		MissingFile *known;
		Str key;

		CHECK_FOR_INTERRUPTS();
		needed[f] = NOT_FOUND;
		if (!needs_file(p, scripts, frame_at(p, f), &file))
			continue;
		key = file.id.data ? file.id : file.path;
		needed[f] = dict_add(&keys, key.data, key.len);
		if (needed[f] >= files->count)
			VECTOR_PUSH(*files) = file;
		known = &files->items[needed[f]];
		known->frames++;
		if (file.path.data &&
			(!known->path.data || str_compare(file.path, known->path) < 0))
			known->path = file.path;
	}
	return needed;
}

/* A stack counts once in a file's total, however many of its frames need it. */
static void
weigh_files(const Profile *p, uint32 metric, const uint32 *needed,
			MissingFiles files)
{
	Outline outline =
		outline_of_weighted(&p->stacks, p->metrics.items[metric].stack_weights);
	uint32 *counted_until = new_array(uint32, files.count);

	for (uint32 n = ROOT + 1; n < outline.count; n++)
	{
		uint32 file = needed[outline.frames[n]];

		CHECK_FOR_INTERRUPTS();
		if (file == NOT_FOUND)
			continue;
		files.items[file].self += outline_self(&outline, n);
		if (n >= counted_until[file])
		{
			files.items[file].total += outline_total(&outline, n);
			counted_until[file] = outline.ends[n];
		}
	}
}

static int
compare_files(const void *first, const void *second)
{
	const MissingFile *a = first;
	const MissingFile *b = second;

	DECIDE_BY(COMPARE(b->total, a->total));
	DECIDE_BY(str_compare(a->id, b->id));
	return str_compare(a->path, b->path);
}

MissingFiles
needed_files(const Profile *p)
{
	MissingFiles files = {0};

	list_files(p, &files);
	return files;
}

MissingFiles
missing_files(const Profile *p, uint32 metric)
{
	MissingFiles files = {0};
	const uint32 *needed = list_files(p, &files);

	if (files.count == 0)
		return files;
	weigh_files(p, metric, needed, files);
	qsort(files.items, files.count, sizeof(MissingFile), compare_files);
	return files;
}
