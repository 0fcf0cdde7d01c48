/*
 * stored.c
 *		Encodes, decodes and compares whole values, section by section.
 */
#include "storage/sections.h"

void
stored_encode(StringInfo out, const Profile *p)
{
	CanonicalOrder *order = canonical_order(p);
	StringInfoData sections[SECTION_COUNT];

	for (int kind = 0; kind < SECTION_COUNT; kind++)
		initStringInfo(&sections[kind]);
	put_frames(&sections[SECTION_NAMES], &sections[SECTION_FRAMES],
			   &sections[SECTION_FRAME_DETAILS], order);
	put_stacks(&sections[SECTION_STACKS], order);
	if (p->detail != DETAIL_STACKS)
		put_samples(&sections[SECTION_SAMPLES], order);
	append_str(&sections[SECTION_META], string_at(p, p->meta));
	put_value(out, order, sections);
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

static StoredStacks
get_frames_and_stacks(const Stored *stored, Profile *into, bool details)
{
	uint32 *frames = get_frames(stored, into, details);
	StoredStacks stacks = get_stacks(stored, into, frames);

	pfree(frames);
	return stacks;
}

static void
free_stacks(StoredStacks *stacks)
{
	pfree(stacks->nodes);
	pfree(stacks->stacks);
	pfree(stacks->weights);
}

Profile *
stored_decode(const Stored *stored)
{
	Profile *p = profile_create(stored->summary.format, stored->summary.detail);
	StoredStacks stacks;

	p->extent = stored->summary.extent;
	p->meta = profile_string(p, stored_meta(stored));
	for (uint32 m = 0; m < stored->summary.metric_count; m++)
		profile_metric(p, stored->summary.metrics[m].name,
					   stored->summary.metrics[m].unit);
	p->default_metric = stored->summary.default_metric;

	stacks = get_frames_and_stacks(stored, p, true);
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

void
stored_add_frames(const Stored *stored, Profile *into)
{
	pfree(get_frames(stored, into, false));
}

Str
stored_meta(const Stored *stored)
{
	Str meta = unpack_section(stored, SECTION_META);

	corrupt_unless(str_valid_length(meta) == meta.len, "metadata");
	return meta.len > 0 ? meta : NO_STR;
}

int
stored_compare(const Stored *a, const Stored *b)
{
	DECIDE_BY(COMPARE(a->summary.extent.start, b->summary.extent.start));
	DECIDE_BY(COMPARE(a->digest, b->digest));
	if (str_equal(a->bytes, b->bytes))
		return 0;

	/* Another zstd may have packed the same content differently. */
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
