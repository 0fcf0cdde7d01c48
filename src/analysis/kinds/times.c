/*
 * times.c
 *		Computes CPU time and wall time from the clocks that a profile has.
 */
#include "analysis/kinds/times.h"

/* One second in nanoseconds, scaled as a sample rate is. */
#define SCALED_SECOND INT64CONST(1000000000000000)

/* The nanoseconds for each of a clock's ticks, which are 0 if unknown. */
static Ratio
period_of(Planner *p, Str kind)
{
	const Sampling *sampling = sampling_of(p);

	if (str_equal(kind, WALL) && sampling->wall_period > 0)
		return (Ratio){sampling->wall_period, 1};
	if (sampling->period > 0)
		return (Ratio){sampling->period, 1};
	if (p->stated->sample_rate > 0 && sampling->events == 0)
		return (Ratio){SCALED_SECOND, p->stated->sample_rate};
	return (Ratio){0, 1};
}

/* Which of a kind's clocks to take its time from: the highest. */
static int
rank_clock(const Planner *p, const Measure *m)
{
	return 1 + (m->source == p->summary->default_metric) +
		   2 * str_equal(m->unit, NANOSECONDS);
}

/* Adds the metric cpu or wall, and returns whether it did. */
static bool
add_time(Planner *p, Str kind)
{
	Measure time = {0};
	int best = 0;

	if (find_measure(&p->plan, kind))
		return false;
	for_each_measure(m, &p->plan)
	{
		if (m->flags & IS_CLOCK && str_equal(m->kind, kind) &&
			rank_clock(p, m) > best)
		{
			time = *m;
			best = rank_clock(p, m);
		}
	}
	if (str_equal(time.unit, COUNT))
		time.ratio = period_of(p, kind);
	else if (!str_equal(time.unit, NANOSECONDS))
		return false;

	/* If the time would come to centuries, the counts are not clock ticks. */
	if (time.ratio.times == 0 ||
		(int128) p->summary->metrics[time.source].total * time.ratio.times /
				time.ratio.per >
			MAX_TIME)
		return false;
	time.name = kind;
	time.unit = NANOSECONDS;
	VECTOR_PUSH(p->plan.measures) = time;
	return true;
}

/*
 * Where async-profiler ran only its wall clock, the samples of threads that
 * were runnable stand in for those of a CPU clock.
 */
static void
add_runnable(Planner *p)
{
	Measure *samples = find_measure(&p->plan, SAMPLES);
	Measure time = VECTOR_LAST(p->plan.measures);
	Str event = sampling_of(p)->event;

	if (p->summary->format != FORMAT_JFR || samples == NULL ||
		p->summary->metrics[samples->source].total != 0 || has_metric(p, CPU) ||
		(event.len > 0 && !str_equal(event, WALL)))
		return;
	time.kind = time.name = CPU;
	time.only_runnable = samples->only_runnable = true;
	samples->source = time.source;
	VECTOR_PUSH(p->plan.measures) = time;
}

void
add_times(Planner *p)
{
	if (add_time(p, WALL))
		add_runnable(p);
	add_time(p, CPU);
}
