/*
 * stored.c
 *		Encodes, decodes and compares whole values, section by section.
 */
#include "storage/sections.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/slices.h"
#include "model/graft.h"

static bool
is_of_frames(SectionKind kind)
{
	return kind == SECTION_NAMES || kind == SECTION_FRAMES ||
		   kind == SECTION_FRAME_DETAILS;
}

/*
 * Frees the tree, which stands for the order's nodes and stacks.  The frames
 * are those of frames_of, unless that is NULL.
 */
static Contents
encode_sections(const CanonicalOrder *order, SortedTree tree, Str meta,
				const Stored *frames_of)
{
	StringInfoData sections[SECTION_COUNT];
	StringInfo summary = makeStringInfo();
	Contents contents = {order->profile->format};

	put_summary(summary, order);
	for (int kind = 0; kind < SECTION_COUNT; kind++)
		initStringInfo(&sections[kind]);
	if (frames_of == NULL)
		put_frames(&sections[SECTION_NAMES], &sections[SECTION_FRAMES],
				   &sections[SECTION_FRAME_DETAILS], order);
	put_stacks(&sections[SECTION_STACKS], &tree, order->frames.count);
	sorted_tree_free(&tree);
	if (order->profile->detail != DETAIL_STACKS)
		put_samples(&sections[SECTION_SAMPLES], order);
	append_str(&sections[SECTION_META], meta);

	contents.summary = str_of_buffer(summary);
	contents.digest = XXH3_64bits(summary->data, summary->len);
	for (int kind = 0; kind < SECTION_COUNT; kind++)
	{
		Str section = frames_of && is_of_frames(kind)
						  ? unpack_section(frames_of, kind)
						  : str_of_buffer(&sections[kind]);

		contents.sections[kind] = section;
		if (section.len > 0)
			contents.digest = XXH3_64bits_withSeed(section.data, section.len,
												   contents.digest + kind);
	}
	return contents;
}

Contents
encode_contents(const CanonicalOrder *order, Str meta)
{
	return encode_sections(order, sorted_tree_in_order(order), meta, NULL);
}

static Section
copy_section(StringInfo out, const Stored *from, SectionKind kind)
{
	Section section = from->sections[kind];
	size_t start = out->len;

	append_str(out, (Str){from->bytes.data + section.offset, section.size});
	section.offset = start;
	return section;
}

static void
put_sections(StringInfo out, const Contents *contents, const Stored *frames_of)
{
	Section sections[SECTION_COUNT] = {0};
	StringInfo body = makeStringInfo();

	for (int kind = 0; kind < SECTION_COUNT; kind++)
	{
		if (frames_of && is_of_frames(kind))
			sections[kind] = copy_section(body, frames_of, kind);
		else if (contents->sections[kind].len > 0)
			sections[kind] =
				pack_section(body, contents->sections[kind], NO_STR);
	}
	put_value(out, contents->format, contents->digest, contents->summary,
			  sections, str_of_buffer(body));
	pfree(body->data);
}

void
put_contents(StringInfo out, const Contents *contents)
{
	put_sections(out, contents, NULL);
}

bool
stored_encode_blank(StringInfo out, const Profile *p, const Stored *source)
{
	const CanonicalOrder *order = canonical_order(p);
	Contents contents;

	if (order->frames.count != source->frames)
		return false;
	contents = encode_sections(order, sorted_tree_in_order(order),
							   string_at(p, p->meta), source);
	put_sections(out, &contents, source);
	return true;
}

void
put_profile(StringInfo out, const CanonicalOrder *order, Str meta)
{
	Contents contents = encode_contents(order, meta);

	put_contents(out, &contents);
}

void
put_weighted(StringInfo out, const Profile *p, Ordered frames, SortedTree *tree)
{
	CanonicalOrder order = {p, .metrics = order_metrics(p),
							.nodes = {tree->count}, .stacks = {tree->stacks}};
	Contents contents;

	order.frames.ids = sorted_tree_renumber(tree, frames.ids, frames.count,
											&order.frames.count);
	contents = encode_sections(&order, *tree, NO_STR, NULL);
	put_contents(out, &contents);
}

void
stored_encode(StringInfo out, const Profile *p)
{
	put_profile(out, canonical_order(p), string_at(p, p->meta));
}

static void
weigh_stacks(const Stored *stored, Profile *into, const StoredStacks *stacks,
			 uint32 metric, uint32 target)
{
	const int64 *weights = stacks->weights + (size_t) metric * stored->stacks;

	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0; i < stored->stacks; i++)
		profile_weigh_stack(into, stacks->stacks[i], target, weights[i]);
}

/* Like get_stacks(), for symbols, whose stacks all have the weight 1. */
static StoredStacks
add_steps(const Stored *stored, Profile *into, const uint32 *frames)
{
	StoredOutline tree = get_steps(stored, frames);
	StoredStacks stacks = {graft_outline(into, &tree.outline),
						   raw_array(uint32, stored->stacks),
						   raw_array(int64, stored->stacks)};

	for (uint32 i = 0; i < stored->stacks; i++)
	{
		stacks.stacks[i] = stacks.nodes[tree.stacks[i]];
		stacks.weights[i] = 1;
	}
	stored_outline_free(&tree);
	return stacks;
}

StoredStacks
get_frames_and_stacks(const Stored *stored, Profile *into, bool details)
{
	uint32 *frames = get_frames(stored, into, details);
	StoredStacks stacks = stored->has_steps ? add_steps(stored, into, frames)
											: get_stacks(stored, into, frames);

	pfree(frames);
	return stacks;
}

void
free_stacks(StoredStacks *stacks)
{
	pfree(stacks->nodes);
	pfree(stacks->stacks);
	pfree(stacks->weights);
}

/* Completes a profile that has its frames and its tree. */
static Profile *
get_weights_and_meta(const Stored *stored, Profile *p, StoredStacks stacks)
{
	p->meta = profile_string(p, stored_meta(stored));
	if (stored->summary.detail != DETAIL_STACKS)
		get_samples(stored, p, &stacks);
	else
	{
		for (uint32 m = 0; m < stored->summary.metric_count; m++)
			weigh_stacks(stored, p, &stacks, m, m);
	}
	free_stacks(&stacks);
	return p;
}

Profile *
stored_decode(const Stored *stored)
{
	Profile *p = profile_from_summary(&stored->summary);

	return get_weights_and_meta(stored, p,
								get_frames_and_stacks(stored, p, true));
}

/* The frames differ in their lines, which keep them in their order. */
Profile *
stored_decode_blank(const Stored *stored)
{
	Profile *p = profile_from_summary(&stored->summary);
	Frame blank = {.name = profile_name(p, ANONYMOUS)};
	uint32 *frames;

	corrupt_unless(stored->frames <=
					   stored->sections[SECTION_FRAMES].unpacked_size,
				   "count of frames");
	frames = raw_array(uint32, stored->frames);
	dict_reserve(&p->frames, stored->frames);
	for (uint32 i = 0; i < stored->frames; i++, blank.line++)
	{
		CHECK_FOR_INTERRUPTS();
		frames[i] = profile_frame(p, blank);
	}
	return get_weights_and_meta(stored, p, get_stacks(stored, p, frames));
}

void
stored_add_stacks(const Stored *stored, Profile *into, const uint32 *targets)
{
	StoredStacks stacks = get_frames_and_stacks(stored, into, false);

	for (uint32 m = 0; m < stored->summary.metric_count; m++)
	{
		if (targets[m] != NOT_FOUND)
			weigh_stacks(stored, into, &stacks, m, targets[m]);
	}
	free_stacks(&stacks);
}

StackList
stored_pool_stacks(const Stored *stored, Pool *pool)
{
	MemoryContext caller = pool_enter(pool);
	StoredStacks stacks =
		get_frames_and_stacks(stored, pool->symbols, pool->details);
	uint32 metrics = stored->summary.metric_count;
	StackList list;

	pool_leave(pool, caller);
	list = stack_list_create(stored->stacks,
							 pool->details ? stored->nodes + 1 : 0, metrics);
	memcpy(list.nodes, stacks.stacks, list.count * sizeof(uint32));
	memcpy(list.nodes + list.count, stacks.nodes,
		   list.link_nodes * sizeof(uint32));
	memcpy(list.weights[0], stacks.weights,
		   (size_t) list.count * metrics * sizeof(int64));
	free_stacks(&stacks);
	return list;
}

StoredOutline
stored_outline(const Stored *stored, Profile *into, uint32 metric,
			   FunctionCache *functions)
{
	uint32 *frames = functions ? get_functions(stored, into, functions)
							   : get_frames(stored, into, false);
	StoredOutline outline = stored->has_steps
								? get_steps(stored, frames)
								: get_outline(stored, frames, metric);

	Assert(metric == NOT_FOUND || !stored->has_steps);
	pfree(frames);
	return outline;
}

Profile *
stored_decode_rest(const Stored *stored, int64 *const *weights, bool link_nodes)
{
	Profile *p = profile_from_summary(&stored->summary);
	size_t count = stored->stacks;
	uint32 positions = count + (link_nodes ? stored->nodes + 1 : 0);
	StoredStacks stacks = {.stacks = new_array(uint32, positions),
						   .weights =
							   new_array(int64, count * p->metrics.count)};

	p->meta = profile_string(p, stored_meta(stored));
	if (p->detail == DETAIL_STACKS)
		return p;
	for (uint32 i = 0; i < positions; i++)
		stacks.stacks[i] = i;
	if (link_nodes)
		stacks.nodes = stacks.stacks + count;
	for (uint32 m = 0; m < p->metrics.count; m++)
		memcpy(stacks.weights + m * count, weights[m], count * sizeof(int64));
	check_limit((uint64) stored->nodes * p->metrics.count, MAX_WEIGHTS,
				"number of weights");
	profile_reserve_stacks(p, positions);
	get_samples(stored, p, &stacks);
	return p;
}

Profile *
stored_decode_frames(const Stored *stored)
{
	Profile *p = profile_create(stored->summary.format, DETAIL_STACKS);

	pfree(get_frames(stored, p, false));
	return p;
}

Profile *
stored_decode_frames_and_meta(const Stored *stored)
{
	Profile *p = profile_create(stored->summary.format, DETAIL_STACKS);

	p->meta = profile_string(p, stored_meta(stored));
	pfree(get_frames(stored, p, true));
	return p;
}

Str
stored_meta(const Stored *stored)
{
	Str meta = unpack_section(stored, SECTION_META);

	corrupt_unless(str_valid_length(meta) == meta.len, "metadata");
	return meta.len > 0 ? meta : NO_STR;
}

bool
stored_samples_spell(const Stored *stored, Str wanted)
{
	Str section = unpack_section(stored, SECTION_SAMPLES);
	bool found = slice_contains(section, wanted);

	str_free(section);
	return found;
}

int
stored_compare(const Stored *a, const Stored *b)
{
	DECIDE_BY(COMPARE(a->summary.extent.start, b->summary.extent.start));
	DECIDE_BY(COMPARE(a->digest, b->digest));
	if (str_equal(a->bytes, b->bytes))
		return 0;

	/*
	 * Another version of zstd may have compressed the same content differently.
	 */
	DECIDE_BY(str_compare(a->summary_bytes, b->summary_bytes));
	for (int kind = 0; kind < SECTION_COUNT; kind++)
	{
		Str first = unpack_section(a, kind);
		Str second = unpack_section(b, kind);
		int order = str_compare(first, second);

		str_free(first);
		str_free(second);
		DECIDE_BY(order);
	}
	return 0;
}
