/*
 * history.c
 *		Each function's weight in one metric of a service, by hour and by day.
 */
#include "analysis/watch/history.h"

#include "analysis/graph/calltree.h"
#include "analysis/transform/bundled_frame.h"
#include "model/unnamed.h"

/* A frame with less than this share of a sum is left out of it. */
#define MIN_KEPT 0.0001

/* A function has series if it reaches this share in this many periods. */
#define MIN_WATCHED 0.002
#define MIN_PERIODS 3

History *
history_begin(Str metric, bool is_snapshot)
{
	History *h = new_array(History, 1);

	h->p = profile_create(FORMAT_MIXED, DETAIL_STACKS);
	h->metric = metric;
	h->is_snapshot = is_snapshot;
	h->hourly.hours = 1;
	h->daily.hours = 24;
	return h;
}

static uint32
intern_frame(History *h, const Profile *from, const Frame *frame)
{
	Frame own = {.name = profile_name(h->p, string_at(from, frame->name)),
				 .file = profile_name(h->p, string_at(from, frame->file))};

	return profile_frame(h->p, own);
}

uint32
history_add_frame(History *h, const Profile *from, const Frame *frame)
{
	uint32 number = intern_frame(h, from, frame);

	if (number == h->keys.count)
	{
		Frame own = *frame_at(h->p, number);
		Frame key;

		own.module = profile_name(h->p, string_at(from, frame->module));
		own.in_app = frame->in_app;
		key = group_key(h->p, &own, GROUP_BY_STABLE);
		key.in_app = frame->in_app;
		h->app_is_marked |= frame->in_app == IN_APP_YES;
		VECTOR_PUSH(h->keys) = key;
		VECTOR_PUSH(h->files) =
			(SourceFile){.path = string_at(h->p, key.file),
						 .function = key.name,
						 .locates = {locates_build(h->p, &own, &key)}};
	}
	return number;
}

static uint32
find_metric(const FunctionTable *sums, Str name)
{
	for (uint32 m = 0; m < sums->metrics.count; m++)
	{
		if (str_equal(string_at(sums->strings, sums->metrics.items[m].name),
					  name))
			return m;
	}
	return NOT_FOUND;
}

/* Notes that the period's weights from this one on are of one build. */
static void
note_one_build(History *h, const CalendarPeriod *period, uint32 first)
{
	Str directory = NO_STR;

	for (uint32 i = first; i < period->weights.count; i++)
	{
		SourceFile *file = &h->files.items[period->weights.items[i].frame];

		if (file->locates[0])
		{
			directory = shared_directory(directory, file->path);
			note_build(file, directory.len);
		}
	}
}

static void
note_release(History *h, Calendar *calendar, StringId release, double weight)
{
	CalendarPeriod *period = &VECTOR_LAST(calendar->periods);
	uint32 now[] = {calendar->hours, calendar->periods.count, release};
	uint32 before[] = {calendar->hours, calendar->periods.count - 1, release};

	dict_add(&h->releases, now, sizeof(now));
	if (calendar->periods.count > 1 && release != NO_STRING &&
		dict_find(&h->releases, before, sizeof(before)) == NOT_FOUND)
		period->new_release = release;
	if (weight > period->release_weight)
	{
		period->release = release;
		period->release_weight = weight;
	}
}

void
history_add(History *h, Calendar *calendar, int64 hour, Str release,
			const FunctionTable *sums)
{
	uint32 m = find_metric(sums, h->metric);
	uint32 samples = find_metric(sums, STR("samples"));
	CalendarPeriod *period;
	uint32 first;
	double whole;

	if (m == NOT_FOUND || sums->metrics.items[m].total <= 0)
		return;
	if (calendar->periods.count == 0 ||
		VECTOR_LAST(calendar->periods).hour != hour)
		VECTOR_PUSH(calendar->periods) = (CalendarPeriod){hour};
	period = &VECTOR_LAST(calendar->periods);
	whole = (double) sums->metrics.items[m].total;
	h->unit = profile_name(
		h->p, string_at(sums->strings, sums->metrics.items[m].unit));
	period->whole += whole;
	period->profiles += (double) sums->metrics.items[m].profiles;
	if (samples != NOT_FOUND && !h->is_snapshot)
		period->samples += (double) sums->metrics.items[samples].total;
	note_release(h, calendar, profile_name(h->p, release), whole);

	first = period->weights.count;
	for (uint32 i = 0; i < sums->entries.count; i++)
	{
		const TableEntry *entry = &sums->entries.items[i];
		BuildAddress place;
		uint32 frame;

		if (entry->metric != m)
			continue;
		if (frame_is_unnamed(sums->strings, &entry->shown, &place))
		{
			period->unnamed += (double) entry->total;
			continue;
		}
		if (str_equal(string_at(sums->strings, entry->shown.module),
					  MAPPED_MODULE))
			period->mapped += (double) entry->total;
		if ((double) entry->total < MIN_KEPT * whole)
			continue;
		frame = history_add_frame(h, sums->strings, &entry->shown);
		VECTOR_PUSH(period->weights) =
			(FrameWeight){frame, (float) entry->self, (float) entry->total};
	}
	note_one_build(h, period, first);
}

static void
fill_series(History *h, Calendar *calendar)
{
	uint32 count = calendar->periods.count;
	uint32 *times_heavy = new_array(uint32, h->function_count);

	calendar_end(calendar);
	calendar->series = new_array(Series *, 2 * h->function_count);
	calendar->whole = series_begin(calendar, false);
	for (uint32 t = 0; t < count; t++)
	{
		const CalendarPeriod *period = &calendar->periods.items[t];

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < period->weights.count; i++)
		{
			const FrameWeight *weight = &period->weights.items[i];
			uint32 f = h->function_of[weight->frame];

			h->shown[f] = weight->frame;
			if (weight->total >= MIN_WATCHED * period->whole &&
				++times_heavy[f] == MIN_PERIODS)
			{
				calendar->series[SERIES_OF(f, false)] =
					series_begin(calendar, !h->is_snapshot);
				calendar->series[SERIES_OF(f, true)] =
					series_begin(calendar, !h->is_snapshot);
			}
		}
	}
	for (uint32 t = 0; t < count; t++)
	{
		CalendarPeriod *period = &calendar->periods.items[t];
		double divisor = h->is_snapshot ? period->profiles : period->whole;

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < period->weights.count; i++)
		{
			const FrameWeight *weight = &period->weights.items[i];
			uint32 f = h->function_of[weight->frame];

			if (times_heavy[f] < MIN_PERIODS)
				continue;
			calendar->series[SERIES_OF(f, false)]->values[t] +=
				(float) (weight->total / divisor);
			calendar->series[SERIES_OF(f, true)]->values[t] +=
				(float) (weight->self / divisor);
		}
		calendar->whole->values[t] = (float) (period->whole / period->profiles);
		VECTOR_FREE(period->weights);
	}
	series_end(calendar->whole);
	for (uint32 s = 0; s < 2 * h->function_count; s++)
	{
		if (calendar->series[s] != NULL)
			series_end(calendar->series[s]);
	}
}

void
history_end(History *h)
{
	Dict functions = {0};

	settle_builds(h->files.items, h->files.count);
	h->function_of = new_array(uint32, h->keys.count);
	h->shown = new_array(uint32, h->keys.count);
	for (uint32 i = 0; i < h->keys.count; i++)
	{
		const SourceFile *file = &h->files.items[i];
		StringId key[] = {
			file->function,
			file->build == 0
				? h->keys.items[i].file
				: profile_name(h->p, (Str){file->path.data + file->build,
										   file->path.len - file->build})};

		h->function_of[i] = dict_add(&functions, key, sizeof(key));
		h->shown[h->function_of[i]] = i;
	}
	h->function_count = functions.keys.count;
	fill_series(h, &h->daily);
	fill_series(h, &h->hourly);
}

uint32
history_function(const History *h, const Profile *from, const Frame *frame)
{
	Str file = string_at(from, frame->file);
	Frame own = {
		.name = profile_find_string(h->p, string_at(from, frame->name)),
		.file = file.len > 0 ? profile_find_string(h->p, file) : NO_STRING};
	uint32 number = dict_find(&h->p->frames, &own, sizeof(own));

	return number == NOT_FOUND ? NOT_FOUND : h->function_of[number];
}
