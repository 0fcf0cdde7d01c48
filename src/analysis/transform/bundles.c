/*
 * bundles.c
 *		The scripts of a profile, and which source map belongs to each.
 */
#include "analysis/transform/bundles.h"

#include "analysis/transform/bundled_frame.h"
#include "base/slices.h"
#include "model/scripts.h"

/* In code that people write, no function begins this far along a line. */
#define MINIFIED_COLUMN 250

/* How many of a path's last components a map's relative name may have. */
#define MAX_NAME_COMPONENTS 32

Script *
add_script(Scripts *scripts, Str url)
{
	uint32 number = dict_add(&scripts->urls, url.data, url.len);

	if (number == scripts->list.count)
		VECTOR_PUSH(scripts->list) =
			(Script){scripts->urls.keys.items[number], script_path(url)};
	return &scripts->list.items[number];
}

static Script *
find_script(const Scripts *scripts, Str url)
{
	uint32 number =
		url.len > 0 ? dict_find(&scripts->urls, url.data, url.len) : NOT_FOUND;

	return number == NOT_FOUND ? NULL : &scripts->list.items[number];
}

const Script *
script_of_frame(const Scripts *scripts, const Profile *p, const Frame *frame)
{
	return find_script(scripts, string_at(p, frame_script(p, frame)));
}

static void
read_image(Scripts *scripts, Str image)
{
	Str id = json_text(json_member_of(image, STR("debug_id")));
	Script *script;

	if (id.len == 0 ||
		!str_equal(json_member_of(image, STR("type")), STR("\"sourcemap\"")))
		return;

	/* An id that is not a UUID still rules out the maps that have one. */
	if (canonical_debug_id(id).data)
		id = canonical_debug_id(id);
	dict_add(&scripts->debug_ids, id.data, id.len);
	script = find_script(scripts, json_member_text(image, STR("code_file")));
	if (script)
		script->debug_id = id;
}

static void
read_metadata(Scripts *scripts, Str meta)
{
	Str images =
		json_member_of(json_member_of(meta, STR("debug_meta")), STR("images"));
	JsonCursor *c;

	scripts->release = json_text(json_member_of(meta, STR("release")));
	if (!str_starts_with(images, STR("[")))
		return;
	c = json_open(images, "profile", "$.debug_meta.images");
	json_enter_array(c);
	while (json_next_element(c))
		read_image(scripts, json_skip(c));
	json_close(c);
}

static bool
is_javascript(Str path)
{
	return any_word(path, str_ends_with, ".js .mjs .cjs .bundle .jsbundle ");
}

Scripts *
profile_scripts(const Profile *p)
{
	Scripts *scripts = new_array(Scripts, 1);
	int64 text_bytes = 0;

	for (uint32 f = 0; f < p->frames.keys.count; f++)
	{
		const Frame *frame = frame_at(p, f);
		Str url = string_at(p, frame_script(p, frame));
		Script *script;

		CHECK_FOR_INTERRUPTS();
		if (url.len == 0)
			continue;

		/* A small value can have many frames with one long name. */
		text_bytes += (int64) (url.len + string_at(p, frame->name).len);
		check_limit(text_bytes, 4 * MAX_UNPACKED_BYTES,
					"size in bytes of the frames' names");
		script = add_script(scripts, url);
		if (!script->is_minified && is_javascript(script->path))
			script->is_minified = frame_column(p, frame) > MINIFIED_COLUMN &&
								  !in_node_modules(script->path);
	}
	if (scripts->list.count > 0)
		read_metadata(scripts, string_at(p, p->meta));
	return scripts;
}

/* The map that has a debug id or a name. */
typedef struct MapCandidate
{
	DebugFile *map;
	bool has_rival;			/* a different map has it too */
	const Script *claimant; /* the last script whose path it matched best */
	bool is_contested;		/* it did so for different paths */
} MapCandidate;

typedef struct MapCandidates
{
	Dict keys;
	VECTOR(MapCandidate) list;
} MapCandidates;

/* Of rivals, the one with the greatest digest is kept. */
static void
add_candidate(MapCandidates *candidates, Str key, DebugFile *map)
{
	uint32 number = dict_add(&candidates->keys, key.data, key.len);
	MapCandidate *candidate;
	int order;

	if (number == candidates->list.count)
		VECTOR_PUSH(candidates->list) = (MapCandidate){map};
	candidate = &candidates->list.items[number];
	order = str_compare(map->digest, candidate->map->digest);
	candidate->has_rival |= order != 0;
	if (order > 0)
		candidate->map = map;
}

static MapCandidate *
find_candidate(const MapCandidates *candidates, Str key)
{
	uint32 number = key.len > 0
						? dict_find(&candidates->keys, key.data, key.len)
						: NOT_FOUND;

	return number == NOT_FOUND ? NULL : &candidates->list.items[number];
}

/*
 * The map whose name is the longest end of the path.  A package's "index.js" is
 * not the application's, so a name must include any node_modules.
 */
static MapCandidate *
match_path(const MapCandidates *by_name, Str path)
{
	MapCandidate *best = find_candidate(by_name, path);
	Str directory = path;

	if (best)
		return best;
	for (int i = 0; i < MAX_NAME_COMPONENTS && directory.len > 0; i++)
	{
		MapCandidate *found;

		directory.len -= slice_after_last(directory, "/").len;
		found = find_candidate(by_name, slice_from(path, directory.len));
		if (found && !in_node_modules(directory))
			best = found;
		directory.len -= directory.len > 0;
	}
	return best;
}

/* Not if it is of another release, or the profile ties it to a script by id. */
static bool
may_match_by_name(const Scripts *scripts, DebugFile *map)
{
	Str release = source_map_release(map);
	Str id = map->header.ids[0];

	return map->header.name.len > 0 &&
		   (release.len == 0 || scripts->release.len == 0 ||
			str_equal(release, scripts->release)) &&
		   (id.len == 0 ||
			dict_find(&scripts->debug_ids, id.data, id.len) == NOT_FOUND);
}

/* The candidate that a script's path matches, unless a debug id decides. */
static MapCandidate *
claim_by_name(const MapCandidates *by_name, const Script *script)
{
	MapCandidate *found = match_path(by_name, script->path);

	if (found == NULL ||
		(script->debug_id.data && found->map->header.id_count > 0))
		return NULL;
	if (found->claimant && !str_equal(found->claimant->path, script->path))
		found->is_contested = true;
	found->claimant = script;
	return found;
}

void
choose_source_maps(Scripts *scripts, DebugFile *const *files, uint32 count)
{
	MapCandidate **claims = new_array(MapCandidate *, scripts->list.count);
	MapCandidates by_id = {0};
	MapCandidates by_name = {0};

	for (uint32 i = 0; i < count; i++)
	{
		if (files[i]->header.kind != DEBUG_SOURCE_MAP)
			continue;
		if (files[i]->header.id_count > 0)
			add_candidate(&by_id, files[i]->header.ids[0], files[i]);
		if (may_match_by_name(scripts, files[i]))
			add_candidate(&by_name, files[i]->header.name, files[i]);
	}
	for (uint32 i = 0; i < scripts->list.count; i++)
	{
		Script *script = &scripts->list.items[i];
		const MapCandidate *found = find_candidate(&by_id, script->debug_id);

		CHECK_FOR_INTERRUPTS();
		if (found)
			script->map = found->map;
		else
			claims[i] = claim_by_name(&by_name, script);
	}
	for (uint32 i = 0; i < scripts->list.count; i++)
	{
		if (claims[i] && !claims[i]->has_rival && !claims[i]->is_contested)
			scripts->list.items[i].map = claims[i]->map;
	}
}
