/*
 * builds.c
 *		The directory in which an application was built or deployed.
 */
#include "analysis/identity/builds.h"

#include "analysis/identity/origin.h"
#include "base/slices.h"

/* The most levels by which align_build() moves a build's directory up. */
#define MAX_LEVELS 8

bool
locates_build(const Profile *p, const Frame *frame, const Frame *key)
{
	return str_starts_with(string_at(p, key->file), STR("/")) &&
		   guess_in_app(p, frame) == IN_APP_YES;
}

Str
shared_directory(Str directory, Str path)
{
	size_t len = 0;

	if (directory.len == 0)
		directory = path;
	else if (str_starts_with(path, directory))
		return directory;
	while (len < Min(directory.len, path.len) &&
		   directory.data[len] == path.data[len])
		len++;
	directory.len = len;
	return slice_less(directory, slice_after_last(directory, "/").len);
}

static Str
build_or_path(const SourceFile *file)
{
	return (Str){file->path.data, file->build ? file->build : file->path.len};
}

static int
compare_places(uint32 a, uint32 b, const void *arg)
{
	const SourceFile *files = arg;

	DECIDE_BY(str_compare(build_or_path(&files[a]), build_or_path(&files[b])));
	return COMPARE(files[b].build, files[a].build);
}

/*
 * Gives each file the outermost build directory that contains it.  The files
 * are in order of path, so that directory is seen first.
 */
static void
take_outermost_builds(SourceFile *files, const uint32 *order, uint32 count)
{
	Str build = NO_STR;

	for (uint32 i = 0; i < count; i++)
	{
		SourceFile *file = &files[order[i]];

		CHECK_FOR_INTERRUPTS();
		if (build.len == 0 || !str_starts_with(file->path, build))
			build = (Str){file->path.data, file->build};
		file->build = build.len;
	}
}

/* Adds the paths of files, less their builds' directories. */
static void
add_paths(Dict *paths, const SourceFile *files, const uint32 *order,
		  uint32 count)
{
	for (uint32 i = 0; i < count; i++)
	{
		const SourceFile *file = &files[order[i]];
		Str path = slice_from(file->path, file->build);

		CHECK_FOR_INTERRUPTS();
		if (path.len > 0)
			dict_add(paths, path.data, path.len);
	}
}

/*
 * A build in which only /b/shop/cart.py was sampled seems to be in /b/shop/.
 * If another has a shop/cart.py, it is moved up to /b/ to agree.
 */
static void
align_build(SourceFile *files, const uint32 *order, uint32 count,
			const Dict *all_paths)
{
	Dict own_paths = {0};
	Str build = build_or_path(&files[order[0]]);
	size_t aligned = build.len;

	add_paths(&own_paths, files, order, count);
	for (int level = 0; level < MAX_LEVELS && build.len > 1; level++)
	{
		build.len -= slice_after_last(slice_less(build, 1), "/").len + 1;
		for (uint32 i = 0; i < count; i++)
		{
			Str path = slice_from(files[order[i]].path, build.len);

			CHECK_FOR_INTERRUPTS();
			if (dict_find(all_paths, path.data, path.len) != NOT_FOUND &&
				dict_find(&own_paths, path.data, path.len) == NOT_FOUND)
				aligned = build.len;
		}
	}
	for (uint32 i = 0; i < count; i++)
		files[order[i]].build = aligned;
}

/*
 * Some files have a known build.  Sets it for the other files in the same
 * directories.
 */
static void
spread_builds(SourceFile *files, uint32 count)
{
	uint32 *order = sorted_ids(count, compare_places, files);
	Dict paths = {0};

	take_outermost_builds(files, order, count);
	add_paths(&paths, files, order, count);
	for (uint32 first = 0, end = 0; first < count; first = end)
	{
		while (end < count &&
			   compare_places(order[first], order[end], files) == 0)
			end++;
		if (files[order[first]].build > 0)
			align_build(files, order + first, end - first, &paths);
	}
	pfree(order);
}

/* Notes that all the files of a side are of one build. */
static void
note_side(SourceFile *files, uint32 count, int side)
{
	Str directory = NO_STR;

	for (uint32 i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (files[i].locates[side])
		{
			directory = shared_directory(directory, files[i].path);
			note_build(&files[i], directory.len);
		}
	}
}

/*
 * How many distinct functions the application has, once these build directories
 * are removed.
 */
static uint32
count_functions(const SourceFile *files, uint32 count)
{
	Dict paths = {0};
	Dict functions = {0};

	for (uint32 i = 0; i < count; i++)
	{
		const SourceFile *file = &files[i];

		CHECK_FOR_INTERRUPTS();
		if (file->locates[0] || file->locates[1])
		{
			Str path = slice_from(file->path, file->build);
			uint32 key[] = {file->function,
							dict_add(&paths, path.data, path.len)};

			dict_add(&functions, key, sizeof(key));
		}
	}
	return functions.keys.count;
}

void
settle_builds(SourceFile *files, uint32 count)
{
	SourceFile *by_side = new_array(SourceFile, count);
	int64 functions;
	int64 twice;

	for (uint32 i = 0; i < count; i++)
	{
		by_side[i] = files[i];
		by_side[i].build = 0;
	}
	note_side(by_side, count, 0);
	note_side(by_side, count, 1);
	spread_builds(by_side, count);
	spread_builds(files, count);

	/*
	 * Choose between builds by side and builds by row or stack.  Builds share
	 * most of their function names, while unrelated packages that never ran
	 * together share few.  So the finer division is kept only if it unites at
	 * least a quarter of the functions.
	 */
	functions = count_functions(by_side, count);
	twice = functions - count_functions(files, count);
	if (twice < Max(2, functions / 4))
		for (uint32 i = 0; i < count; i++)
			files[i].build = by_side[i].build;
	pfree(by_side);
}

/*
 * Records which files ran on a side.  For a merged profile, it also records
 * which were on the same stack, and so are of one build.
 */
static void
note_stacks(const Profile *p, const Packed *stacks, PackedOutline outline,
			const bool *locates, SourceFile *files)
{
	uint32 end = outline.root + packed_node(stacks, outline.root).size;

	/* Where the nodes above end that locate a build, and what they share. */
	VECTOR(uint32) above = {0};
	VECTOR(Str) directories = {0};

	VECTOR_PUSH(above) = end;
	VECTOR_PUSH(directories) = NO_STR;
	for (uint32 n = outline.root + 1; n < end; n++)
	{
		PackedNode node = packed_node(stacks, n);
		SourceFile *file = &files[node.frame];
		Str directory;

		CHECK_FOR_INTERRUPTS();
		if (!locates[node.frame] || (node.total == 0 && !outline.is_pruned))
			continue;
		while (VECTOR_LAST(above) <= n)
			directories.count = --above.count;
		file->locates[outline.side] = true;
		directory = shared_directory(VECTOR_LAST(directories), file->path);
		if (p->extent.profiles > 1)
			note_build(file, directory.len);
		VECTOR_PUSH(above) = n + node.size;
		VECTOR_PUSH(directories) = directory;
	}
	VECTOR_FREE(above);
	VECTOR_FREE(directories);
}

void
strip_build_directories(Profile *p, const Packed *stacks, Frame *keys)
{
	uint32 count = p->frames.keys.count;
	SourceFile *files = new_array(SourceFile, count);
	bool *locates = new_array(bool, count);
	bool any_locates = false;

	for (uint32 i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		files[i].path = string_at(p, keys[i].file);
		files[i].function = keys[i].name;
		locates[i] = locates_build(p, frame_at(p, i), &keys[i]);
		any_locates |= locates[i];
	}
	for (uint32 i = 0; any_locates && i < stacks->outlines.count; i++)
		note_stacks(p, stacks, stacks->outlines.items[i], locates, files);
	settle_builds(files, count);
	for (uint32 i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		keys[i].file =
			profile_name(p, slice_from(files[i].path, files[i].build));
	}
}
