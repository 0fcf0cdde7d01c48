/*
 * rises.c
 *		Which series are higher in a window of periods than they were before.
 */
#include "analysis/watch/rises.h"

#include <math.h>

#include "analysis/changes/statistics.h"

/* A rise must be so many standard errors, of the whole, and of the function. */
#define LEAST_ERRORS 5.5
#define LEAST_SHARE 0.0035
#define LEAST_RATIO 0.07

/* Over days, the mix of requests changes more than it does over hours. */
#define LEAST_SLOW_SHARE 0.01
#define LEAST_SLOW_RATIO 0.3

/* A level must rise by this part of the whole, and a size by so many bytes. */
#define LEAST_LEVEL_SHARE 0.05
#define LEAST_BYTES 1e6
#define LEAST_COUNT 50

/* The periods before a step that give its level, and that give its noise. */
#define LEVEL_PERIODS 12
#define NOISE_PERIODS 72
#define MAX_PERIODS 96 /* in a window, or in the above */
#define BLOCK 4

/* By how much of its weight a function may vary within a few hours. */
#define UNKNOWN_CYCLE 0.08

/* The standard deviation of normal values, over their median deviation. */
#define NORMAL_SCALE 1.4826

static int
compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *) a, *(const double *) b);
}

/* Reorders the values. */
static double
median(double *values, int count)
{
	qsort(values, count, sizeof(double), compare_doubles);
	return count == 0 ? 0 : (values[count / 2] + values[(count - 1) / 2]) / 2;
}

static double
median_of(const float *values, int first, int end)
{
	double copy[MAX_PERIODS];

	for (int t = first; t < end; t++)
		copy[t - first] = values[t];
	return median(copy, end - first);
}

double
mean_of(const float *values, int first, int end)
{
	double sum = 0;

	for (int t = first; t < end; t++)
		sum += values[t];
	return sum / (end - first);
}

/* The root of the mean square, which outliers enter only in part. */
static double
robust_deviation(double *sizes, int count)
{
	double limit;
	double squares = 0;

	for (int i = 0; i < count; i++)
		sizes[i] = fabs(sizes[i]);
	limit = 2.5 * NORMAL_SCALE * median(sizes, count);
	for (int i = 0; i < count; i++)
		squares += pow(Min(sizes[i], limit), 2);
	return count == 0 ? 0 : sqrt(squares / count);
}

int
period_at(const Timeline *line, int64 hour)
{
	int low = 0;
	int high = (int) line->periods.count;

	while (low < high)
	{
		int middle = (low + high) / 2;
		int64 found = line->periods.items[middle].hour;

		if (found == hour)
			return middle;
		if (found < hour)
			low = middle + 1;
		else
			high = middle;
	}
	return -1;
}

double
usual_value(const Timeline *line, const float *values, int t, int64 until)
{
	int64 hour = line->periods.items[t].hour - 24;
	double days[REFERENCE_DAYS];
	int count = 0;

	while (hour >= until)
		hour -= 24;
	for (int64 day = 0; day < REFERENCE_DAYS; day++)
	{
		int earlier = period_at(line, hour - 24 * day);

		if (earlier >= 0)
			days[count++] = values[earlier];
	}
	return count == 0 ? NAN : median(days, count);
}

double
counting_variance(const Timeline *line, double share, int first, int end)
{
	double inverses = 0;

	for (int t = first; t < end; t++)
	{
		if (line->periods.items[t].samples > 0)
			inverses += 1 / line->periods.items[t].samples;
	}
	return Max(share * (1 - share), 0) * inverses / pow(end - first, 2);
}

/*
 * Writes how far each period is above its usual value.  That takes out the
 * daily cycle.  Returns false if most periods have no usual value.
 */
static bool
surpluses(const Timeline *line, const float *values, int first, int end,
		  float *result)
{
	int length = end - first;
	int count = 0;
	double sum = 0;

	if (line->hours > 1)
		return false;
	for (int i = 0; i < length; i++)
	{
		int t = first + i;
		double usual =
			usual_value(line, values, t, line->periods.items[t].hour);

		result[i] = (float) (values[t] - usual);
		if (isnan(usual))
			continue;
		sum += result[i];
		count++;
	}
	for (int i = 0; count > 0 && i < length; i++)
	{
		if (isnan(result[i]))
			result[i] = (float) (sum / count);
	}
	return 2 * count >= length;
}

/* The deviation of one period, from the differences between neighbours. */
static double
period_noise(const float *values, int count)
{
	double steps[MAX_PERIODS];
	double trend;

	for (int i = 1; i < count; i++)
		steps[i - 1] = values[i] - values[i - 1];
	trend = median(steps, count - 1);
	for (int i = 1; i < count; i++)
		steps[i - 1] -= trend;
	return robust_deviation(steps, count - 1) / M_SQRT2;
}

/* How much a few periods have differed from those before them. */
static double
block_noise(const float *values, int count)
{
	double steps[MAX_PERIODS];
	int n = 0;

	for (int i = 2 * BLOCK; i + BLOCK <= count; i++)
		steps[n++] =
			mean_of(values, i, i + BLOCK) - mean_of(values, i - 2 * BLOCK, i);
	return robust_deviation(steps, n);
}

static double
step_error(const Window *w, const float *values, Rise rise, int before)
{
	int first = Max(w->first - NOISE_PERIODS, 0);
	int count = w->first - first;
	int length = w->end - w->first;
	double share = rise.before + rise.size / 2;
	float surplus[MAX_PERIODS];
	const float *past = values + first;
	double noise;
	double variance;

	/* The first day has no surpluses. */
	if (count >= 48 &&
		surpluses(w->line, values, Max(first, 24), w->first, surplus))
	{
		past = surplus;
		count = w->first - Max(first, 24);
	}
	noise = period_noise(past, count);
	variance = noise * noise * (1.0 / length + 1.0 / (w->first - before));
	variance = Max(variance, pow(block_noise(past, count), 2) *
								 sqrt(1.0 * BLOCK / length));
	return sqrt(
		Max(variance, counting_variance(w->line, share, w->first, w->end) +
						  counting_variance(w->line, share, before, w->first)));
}

/* Whether the window is high from its first period to its last. */
static bool
lasts(const float *after, int length, double level, double size)
{
	int low = 0;

	for (int i = 0; i < length; i++)
	{
		if (after[i] - level >= size / 3)
			continue;
		if (i == 0 || i == length - 1)
			return false;
		low++;
	}
	return low <= (length < 8 ? 0 : length / 4);
}

/* Whether it was about as high a week earlier, as it is at each weekend. */
static bool
is_weekly(const Window *w, const float *values, Rise rise)
{
	int64 week = INT64CONST(7) * 24;
	int first =
		period_at(w->line, w->line->periods.items[w->first].hour - week);
	int length = w->end - w->first;

	return first >= 0 && first + length <= w->first &&
		   median_of(values, first, first + length) >
			   rise.before + rise.size * 0.6;
}

/*
 * The window must be above both the same hours of earlier days and the hours
 * before it.  Without earlier days, only a release tells a step from a cycle.
 */
static Rise
measure_step(const Window *w, const float *values)
{
	int length = w->end - w->first;
	int before = Max(w->first - LEVEL_PERIODS, 0);
	float surplus[MAX_PERIODS];
	float earlier[LEVEL_PERIODS] = {0};
	const float *after = surplus;
	double level = 0;
	double last = values[w->first - 1]; /* measured as `after` is */
	bool is_testable = true;
	Rise rise;

	if (w->line->periods.items[w->first].hour >=
			w->line->periods.items[0].hour + 24 &&
		surpluses(w->line, values, w->first, w->end, surplus))
	{
		if (surpluses(w->line, values, before, w->first, earlier))
			level = median_of(earlier, 0, w->first - before);
		level = Max(level, 0);
		if (surpluses(w->line, values, w->first - 1, w->first, earlier))
			last = earlier[0];
	}
	else
	{
		after = values + w->first;
		level = Max(median_of(values, before, w->first),
					mean_of(values, Max(before, w->first - 3), w->first));
		is_testable = w->has_release || w->line->hours > 1;
	}
	rise.size = mean_of(after, 0, length) - level;
	rise.before = Max(mean_of(values, w->first, w->end) - rise.size, 0);
	rise.error = step_error(w, values, rise, before);

	/* The cycle of what earlier days do not account for is not known. */
	if (w->line->hours == 1)
		rise.error =
			Max(rise.error, level * UNKNOWN_CYCLE * (after == surplus ? 1 : 2));
	rise.passes = is_testable && last - level < 0.7 * rise.size &&
				  lasts(after, length, level, rise.size) &&
				  (w->has_release || !is_weekly(w, values, rise));
	return rise;
}

/* Each quarter of the window must be higher than the one before. */
static Rise
measure_climb(const Window *w, const float *values)
{
	int length = w->end - w->first;
	int quarter = length / 4;
	double levels[4];
	float surplus[MAX_PERIODS];
	Rise rise;

	for (int q = 0; q < 4; q++)
		levels[q] = median_of(values, w->first + q * quarter,
							  w->first + (q + 1) * quarter);
	rise = (Rise){levels[0], levels[3] - levels[0], 0, true};
	rise.error =
		sqrt(Max(pow(period_noise(values + w->first, length), 2) * 3 / quarter,
				 3 * counting_variance(w->line, rise.before + rise.size / 2,
									   w->first, w->first + quarter)));
	for (int q = 1; q < 4; q++)
		rise.passes &= levels[q] - levels[q - 1] >= rise.size / 8;

	/* A part of a daily cycle climbs too, but no higher than the day before. */
	if (surpluses(w->line, values, w->end - quarter, w->end, surplus))
		rise.passes &= median_of(surplus, 0, quarter) >= rise.size / 4;
	else if (w->line->hours == 1)
		rise.passes &= rise.size >= 1.5 * rise.before;
	return rise;
}

static double
least_size(const Window *w, double before)
{
	const History *h = w->history;
	const Period *last = &w->line->periods.items[w->end - 1];
	bool is_slow = w->is_climb || w->line->hours > 1;
	double least = is_slow ? LEAST_SLOW_SHARE : LEAST_SHARE;

	if (h->is_level)
		least = Max(LEAST_LEVEL_SHARE * last->whole / last->profiles,
					str_equal(string_at(h->p, h->unit), STR("bytes"))
						? LEAST_BYTES
						: LEAST_COUNT);
	else
		before *= Max(1 - before, 0);
	return Max(least, before * (is_slow ? LEAST_SLOW_RATIO : LEAST_RATIO));
}

/* A quick test, which nearly all series fail. */
static bool
may_rise(const Window *w, const float *values)
{
	int span = w->is_climb ? (w->end - w->first) / 4 : w->end - w->first;
	double after = mean_of(values, w->end - span, w->end);
	int yesterday =
		period_at(w->line, w->line->periods.items[w->first].hour - 24);
	double before = w->is_climb ? mean_of(values, w->first, w->first + span)
								: mean_of(values, w->first - BLOCK, w->first);

	if (!w->is_climb && yesterday >= 0 && yesterday + span <= w->first)
		before = Min(before, mean_of(values, yesterday, yesterday + span));
	return after - before >= 0.7 * least_size(w, before) &&
		   pow(after - before, 2) >=
			   9 * counting_variance(w->line, (after + before) / 2,
									 w->end - span, w->end);
}

static Rise
measure(const Window *w, const float *values)
{
	Rise rise =
		w->is_climb ? measure_climb(w, values) : measure_step(w, values);

	rise.passes &= rise.size >= least_size(w, rise.before) &&
				   rise.size >= LEAST_ERRORS * rise.error;
	return rise;
}

typedef struct Vote
{
	double value; /* first, for compare_doubles() */
	double weight;
	double chance; /* the part of the value that counting may explain */
} Vote;

static double
weighted_median(Vote *votes, uint32 count)
{
	double left = 0;

	qsort(votes, count, sizeof(Vote), compare_doubles);
	for (uint32 i = 0; i < count; i++)
		left += votes[i].weight / 2;
	for (uint32 i = 0; i < count; i++)
	{
		left -= votes[i].weight;
		if (left <= ROUNDING)
			return votes[i].value;
	}
	return 0;
}

/* Finds how the functions moved together, and how much they moved apart. */
static void
survey(Comparison *c)
{
	const Window *w = &c->window;
	Vote *votes = new_array(Vote, w->history->series_count / 2);
	const Period *first = &w->line->periods.items[w->first];
	double whole = w->history->is_level ? first->whole / first->profiles : 1;
	uint32 count = 0;

	for (uint32 s = SERIES_OF(0, true); s < w->history->series_count; s += 2)
	{
		int span = w->is_climb ? (w->end - w->first) / 4 : w->end - w->first;
		double before = 0;

		if (w->line->values[s] != NULL)
			before = c->rises[s].before;
		if (before < 0.004 * whole)
			continue;
		votes[count++] = (Vote){
			1 + c->rises[s].size / before, sqrt(Min(before / whole, 0.1)),
			sqrt(1.5 *
				 counting_variance(w->line, before, w->end - span, w->end)) /
				before};
	}
	c->drift = count < 2 ? 1 : weighted_median(votes, count);
	if (c->drift <= 0)
		c->drift = 1;
	for (uint32 i = 0; i < count; i++)
		votes[i].value =
			pow(NORMAL_SCALE * (votes[i].value / c->drift - 1), 2) -
			pow(votes[i].chance, 2);
	c->spread = count < 5 ? 0 : weighted_median(votes, count);
	c->spread = sqrt(Max(c->spread, 0));
}

static double
whole_per_profile(const Timeline *line, int first, int end)
{
	double sum = 0;

	for (int t = first; t < end; t++)
		sum += line->periods.items[t].whole / line->periods.items[t].profiles;
	return sum / (end - first);
}

/*
 * If most functions got much lighter, the shares of the others rose although
 * they cost what they did.  The whole then fell accordingly.
 */
static bool
is_improvement(const Comparison *c)
{
	const Window *w = &c->window;
	int middle = w->is_climb ? (w->first + w->end) / 2 : w->first;
	int first = Max(2 * middle - w->end, 0);

	return c->drift < 0.7 &&
		   whole_per_profile(w->line, middle, w->end) <
			   sqrt(c->drift) * whole_per_profile(w->line, first, middle);
}

Comparison *
compare_window(Window window)
{
	uint32 count = window.history->series_count;
	float **values = window.line->values;
	bool has_risen = false;
	Comparison *c;

	for (uint32 s = 0; s < count && !has_risen; s++)
		has_risen = values[s] != NULL && may_rise(&window, values[s]) &&
					measure(&window, values[s]).passes;
	if (!has_risen)
		return NULL;

	c = new_array(Comparison, 1);
	*c = (Comparison){window, new_array(Rise, count)};
	for (uint32 s = 0; s < count; s++)
	{
		CHECK_FOR_INTERRUPTS();
		if (values[s] != NULL)
			c->rises[s] = measure(&window, values[s]);
	}
	survey(c);

	has_risen = false;
	for (uint32 s = 0; s < count; s++)
	{
		Rise *rise = &c->rises[s];
		double own = rise->size - rise->before * Max(c->drift - 1, 0);
		double room = window.history->is_level ? 1 : Max(1 - rise->before, 0);

		rise->error = Max(rise->error, c->spread * rise->before * room);
		rise->passes &= own >= least_size(&window, rise->before) &&
						own >= LEAST_ERRORS * rise->error;
		has_risen |= rise->passes;
	}
	return has_risen && !is_improvement(c) ? c : NULL;
}
