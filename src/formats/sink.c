/*
 * sink.c
 *		Hands on or joins the profiles of one file.
 */
#include "formats/sink.h"

#include "model/concat.h"
#include "storage/join.h"

#include "utils/memutils.h"

struct Sink
{
	MemoryContext outer;
	MemoryContext scratch; /* has the profile being read */

	TakeProfile take; /* or NULL, to join */
	void *arg;

	/*
	 * A single profile is returned as it is, so the first is held back until a
	 * second arrives.
	 */
	Profile *first;
	uint32 first_origin;
	Concat *concat;

	/* The joined profiles' default metrics, and how many samples each has. */
	Dict defaults;
	uint64 default_samples[MAX_METRICS];

	/* Of all profiles so far. */
	uint64 profiles;
	uint64 samples;
	uint64 nodes;
	uint64 weights;
	uint64 string_bytes;
};

static MemoryContext
new_scratch(void)
{
	return AllocSetContextCreate(CurrentMemoryContext,
								 "one of several profiles",
								 ALLOCSET_DEFAULT_SIZES);
}

Sink *
sink_that_calls(TakeProfile take, void *arg)
{
	Sink *sink = palloc(sizeof(Sink));

	*sink = (Sink){CurrentMemoryContext, new_scratch(), take, arg};
	return sink;
}

Sink *
sink_that_joins(void)
{
	return sink_that_calls(NULL, NULL);
}

/* The default metric with the most samples, the first on a tie. */
static Str
busiest_metric(const Sink *sink)
{
	uint32 best = 0;

	for (uint32 i = 1; i < sink->defaults.keys.count; i++)
	{
		if (sink->default_samples[i] > sink->default_samples[best])
			best = i;
	}
	return sink->defaults.keys.items[best];
}

Profile *
sink_joined(Sink *sink)
{
	Profile *whole;

	if (sink->concat == NULL)
		return sink->first;
	whole = concat_finish(sink->concat);
	whole->default_metric = profile_find_metric(whole, busiest_metric(sink));
	settle_scopes(whole);
	return whole;
}

void
sink_begin_profile(Sink *sink)
{
	CHECK_FOR_INTERRUPTS();
	check_limit(++sink->profiles, MAX_PROFILES, "number of profiles in a file");
	MemoryContextSwitchTo(sink->scratch);
}

static void
check_sums(Sink *sink, const Profile *p, Str tags)
{
	sink->samples += p->samples.count;
	sink->nodes += p->stacks.nodes.count - 1;
	sink->weights += (uint64) Max(p->samples.count, p->stacks.nodes.count) *
					 p->metrics.count;
	sink->string_bytes += p->strings.key_bytes + tags.len;
	check_limit(sink->samples, MAX_ITEMS, "number of samples");
	check_limit(sink->nodes, MAX_ITEMS, "number of call-tree nodes");
	check_limit(sink->weights, MAX_WEIGHTS, "number of weights");
	check_limit(sink->string_bytes, MAX_UNPACKED_BYTES,
				"size in bytes of the profiles' strings");
}

static void
join(Sink *sink, const Profile *p, uint32 origin)
{
	Str metric = string_at(p, p->metrics.items[p->default_metric].name);

	if (p->detail == DETAIL_STACKS)
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("a merged profile cannot be joined with others"),
				errhint("Use profile_parse_all() to get a row for each."));
	concat_add(sink->concat, p, provisional_scope(origin));
	sink->default_samples[dict_add(&sink->defaults, metric.data, metric.len)] +=
		p->samples.count;
}

void
sink_end_profile(Sink *sink, Profile *p, Str tags, uint32 origin)
{
	check_sums(sink, p, tags);
	if (sink->take)
		sink->take(p, tags, sink->arg);
	MemoryContextSwitchTo(sink->outer);
	if (sink->take == NULL && sink->first == NULL)
	{
		sink->first = p;
		sink->first_origin = origin;
		sink->scratch = new_scratch();
	}
	else if (sink->take == NULL)
	{
		if (sink->concat == NULL)
		{
			sink->concat = concat_begin();
			join(sink, sink->first, sink->first_origin);
		}
		join(sink, p, origin);
	}
	MemoryContextReset(sink->scratch);
}

bool
sink_joins(const Sink *sink)
{
	return sink->take == NULL;
}

void
sink_add_part(Sink *sink, Profile *p, Str tags)
{
	sink_begin_profile(sink);
	check_sums(sink, p, tags);
	sink->take(p, tags, sink->arg);
}
