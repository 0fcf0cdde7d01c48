/*
 * v8/overlap.c
 *		Chooses among recordings that sampled one thread at the same time.
 */
#include "formats/v8/overlap.h"

static int
compare_stretches(uint32 a, uint32 b, const void *arg)
{
	const V8Stretch *x = (const V8Stretch *) arg + a;
	const V8Stretch *y = (const V8Stretch *) arg + b;

	DECIDE_BY(COMPARE(x->thread, y->thread));
	DECIDE_BY(COMPARE(x->first, y->first));
	DECIDE_BY(COMPARE(y->last, x->last));
	return COMPARE(a, b);
}

static bool
reaches(const V8Stretch *earlier, const V8Stretch *later)
{
	return earlier->thread == later->thread && earlier->last >= later->first;
}

/*
 * The kept stretches never overlap each other, so a new one need only be tested
 * against its two kept neighbours.
 */
bool *
v8_choose_stretches(const V8Stretch *stretches, uint32 count)
{
	uint32 *order = sorted_ids(count, compare_stretches, stretches);
	bool *kept = new_array(bool, count);

	for (V8Source source = SOURCE_INTERNAL; source <= SOURCE_OTHER; source++)
	{
		const V8Stretch *previous = NULL;
		uint32 next = 0; /* the next kept one's place in the order */

		for (uint32 i = 0; i < count; i++)
		{
			const V8Stretch *stretch = &stretches[order[i]];

			CHECK_FOR_INTERRUPTS();
			while (next < count && (next <= i || !kept[order[next]]))
				next++;
			if (stretch->source == source)
				kept[order[i]] = !(previous && reaches(previous, stretch)) &&
								 !(next < count &&
								   reaches(stretch, &stretches[order[next]]));
			if (kept[order[i]])
				previous = stretch;
		}
	}
	pfree(order);
	return kept;
}
