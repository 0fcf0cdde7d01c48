/*
 * speedscope/read.c
 *		Reads speedscope's own file format, sampled and evented.
 *
 * Each profile of the file becomes a thread.  The frames and the unit may come
 * after the arrays that need them, so a first pass only notes where those
 * arrays are, and a second reads them.
 */
#include "formats/reader.h"

#include "base/rounding.h"
#include "formats/fields.h"
#include "json/object.h"
#include "model/timeline.h"

/* One member of "profiles".  The Strs are JSON text, or absent. */
typedef struct Track
{
	uint32 index;
	uint32 thread;
	bool evented;
	uint32 metric;
	bool timed; /* the metric is wall */
	int scale;	/* the power of ten from the file's unit to the metric's */
	Str start;
	Str end;
	Str samples;
	Str weights;
	Str events;
} Track;

typedef struct SpeedscopeReader
{
	Profile *profile;
	VECTOR(uint32) frames; /* by index in the file */
	VECTOR(Track) tracks;
	Remainder remainders[MAX_METRICS];
	JsonObject object;
	int64 first; /* the range of all times, or NO_TIME */
	int64 last;
} SpeedscopeReader;

static StringId
read_name(Profile *p, JsonCursor *c)
{
	return json_accept_null(c) ? NO_STRING : profile_name(p, json_read_text(c));
}

/* Tools write null, 0 or -1 for a line or column that they do not know. */
static int32
read_position(JsonCursor *c)
{
	int64 position = json_accept_null(c) ? 0 : json_read_integer(c);

	if (position > PG_INT32_MAX)
		json_fail(c, "%lld is out of range", (long long) position);
	return (int32) Max(position, 0);
}

static uint32
read_frame(SpeedscopeReader *r, JsonCursor *c)
{
	Profile *p = r->profile;
	Frame frame = {0};

	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_key_is(c, "name"))
			frame.name = read_name(p, c);
		else if (json_key_is(c, "file"))
			frame.file = read_name(p, c);
		else if (json_key_is(c, "module"))
			frame.module = read_name(p, c);
		else if (json_key_is(c, "line"))
			frame.line = read_position(c);
		else if (json_key_is(c, "col"))
			frame.column = read_position(c);
		else
			json_skip(c);
	}
	return profile_frame(p, frame);
}

static void
read_shared(SpeedscopeReader *r, JsonCursor *c)
{
	json_enter_object(c);
	while (json_next_key(c))
	{
		if (!json_key_is(c, "frames"))
		{
			json_skip(c);
			continue;
		}
		r->frames.count = 0;
		json_enter_array(c);
		while (json_next_element(c))
		{
			check_limit(r->frames.count + 1, MAX_ITEMS, "number of frames");
			VECTOR_PUSH(r->frames) = read_frame(r, c);
		}
	}
}

static void
choose_metric(Profile *p, Track *track, Str unit)
{
	static const char *const time_units[] = {"nanoseconds", "microseconds",
											 "milliseconds", "seconds"};

	for (size_t i = 0; i < lengthof(time_units); i++)
	{
		if (str_equal(unit, str_of(time_units[i])))
		{
			track->timed = true;
			track->scale = 3 * (int) i;
		}
	}
	if (track->timed)
		track->metric = profile_metric(p, WALL, NANOSECONDS);
	else if (str_equal(unit, STR("none")) || str_equal(unit, SAMPLES))
		track->metric = profile_metric(p, SAMPLES, COUNT);
	else
		track->metric = profile_metric(p, unit, unit);
}

static bool
read_type(JsonCursor *c)
{
	Str type = json_read_string(c);

	if (!str_equal(type, STR("evented")) && !str_equal(type, STR("sampled")))
		json_fail(c, "expected \"sampled\" or \"evented\", but found \"%s\"",
				  str_for_message(type));
	return str_equal(type, STR("evented"));
}

static void
check_present(const JsonCursor *c, bool present, const char *key)
{
	if (!present)
		json_fail(c, "\"%s\" is missing", key);
}

static void
note_track(SpeedscopeReader *r, JsonCursor *c)
{
	Profile *p = r->profile;
	Track track = {.index = r->tracks.count};
	StringId name = NO_STRING;
	StringId unit = NO_STRING;
	bool has_type = false;
	char id[sizeof("4294967295")];

	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_key_is(c, "type"))
		{
			track.evented = read_type(c);
			has_type = true;
		}
		else if (json_key_is(c, "name"))
			name = read_name(p, c);
		else if (json_key_is(c, "unit"))
			unit = read_name(p, c);
		else if (json_key_is(c, "startValue"))
			track.start = json_accept_null(c) ? NO_STR : json_skip(c);
		else if (json_key_is(c, "endValue"))
			track.end = json_accept_null(c) ? NO_STR : json_skip(c);
		else if (json_key_is(c, "samples"))
			track.samples = json_skip(c);
		else if (json_key_is(c, "weights"))
			track.weights = json_skip(c);
		else if (json_key_is(c, "events"))
			track.events = json_skip(c);
		else
			json_skip(c);
	}
	check_present(c, has_type, "type");
	check_present(c, unit != NO_STRING, "unit");
	check_present(c, !track.evented || track.events.data, "events");
	check_present(c, track.evented || track.samples.data, "samples");
	check_present(c, track.evented || track.weights.data, "weights");

	snprintf(id, sizeof(id), "%u", track.index + 1);
	track.thread = profile_thread(p, profile_name(p, str_of(id)), NO_STRING);
	p->threads.items[track.thread].name = name;
	choose_metric(p, &track, string_at(p, unit));
	VECTOR_PUSH(r->tracks) = track;
}

static JsonCursor *
open_member(const Track *track, Str json, const char *key)
{
	return json_open_part(json, format_name(FORMAT_SPEEDSCOPE),
						  psprintf("$.profiles[%u].%s", track->index, key));
}

/* Checks a point on the track's axis, and widens the range of times to it. */
static int64
reach(SpeedscopeReader *r, const Track *track, const JsonCursor *c, int64 point)
{
	if (track->timed)
	{
		if (!time_in_range(point))
			json_fail(c, "time is out of range");
		r->first = r->first == NO_TIME ? point : Min(r->first, point);
		r->last = Max(r->last, point);
	}
	return point;
}

static int64
read_bound(SpeedscopeReader *r, const Track *track, Str json, const char *key)
{
	JsonCursor *c;
	int64 point;

	if (json.data == NULL)
		return 0;
	c = open_member(track, json, key);
	point = reach(r, track, c, json_read_scaled(c, track->scale));
	json_close(c);
	return point;
}

static uint32
read_frame_index(const SpeedscopeReader *r, JsonCursor *c)
{
	int64 index = json_read_integer(c);

	if (index < 0 || index >= r->frames.count)
		json_fail(c, "there is no frame %lld among the %u in $.shared.frames",
				  (long long) index, r->frames.count);
	return r->frames.items[index];
}

static void
add_sample(Profile *p, const Track *track, uint32 stack, int64 at, int64 weight)
{
	Sample sample = {.offset = track->timed ? at : NO_TIME,
					 .stack = stack,
					 .thread = track->thread};

	profile_weigh_sample(p, profile_add_sample(p, sample), track->metric,
						 weight);
}

static int64
read_weight(SpeedscopeReader *r, const Track *track, JsonCursor *c)
{
	Str text = json_read_text(c);
	int64 weight;

	if (!round_carrying(text, track->scale, &r->remainders[track->metric],
						&weight) ||
		weight < 0)
		json_fail(c, "weight \"%s\" is negative, out of range or not a number",
				  str_for_message(text));
	return weight;
}

/* Samples have no times of their own: each begins where the last ended. */
static void
read_samples(SpeedscopeReader *r, const Track *track, int64 at)
{
	JsonCursor *samples = open_member(track, track->samples, "samples");
	JsonCursor *weights = open_member(track, track->weights, "weights");

	json_enter_array(samples);
	json_enter_array(weights);
	while (json_next_element(samples))
	{
		uint32 stack = ROOT;
		int64 weight;

		json_enter_array(samples);
		while (json_next_element(samples))
			stack =
				profile_call(r->profile, stack, read_frame_index(r, samples));
		if (!json_next_element(weights))
			json_fail(weights, "there are fewer weights than samples");
		weight = read_weight(r, track, weights);
		add_sample(r->profile, track, stack, at, weight);

		reach(r, track, weights, at);
		if (pg_add_s64_overflow(at, weight, &at))
			weight_overflow();
		reach(r, track, weights, at);
	}
	if (json_next_element(weights))
		json_fail(weights, "there are more weights than samples");
	json_close(samples);
	json_close(weights);
}

typedef struct FrameEvent
{
	char type; /* O opens, C closes */
	uint32 frame;
	int64 at;
} FrameEvent;

static FrameEvent
read_event(SpeedscopeReader *r, const Track *track, JsonCursor *c)
{
	FrameEvent event = {.frame = NOT_FOUND, .at = NO_TIME};

	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_key_is(c, "type"))
		{
			Str type = json_read_string(c);

			if (!str_equal(type, STR("O")) && !str_equal(type, STR("C")))
				json_fail(c, "expected \"O\" or \"C\", but found \"%s\"",
						  str_for_message(type));
			event.type = type.data[0];
		}
		else if (json_key_is(c, "frame"))
			event.frame = read_frame_index(r, c);
		else if (json_key_is(c, "at"))
			event.at = reach(r, track, c, json_read_scaled(c, track->scale));
		else
			json_skip(c);
	}
	check_present(c, event.type != '\0', "type");
	check_present(c, event.frame != NOT_FOUND, "frame");
	check_present(c, event.at != NO_TIME, "at");
	return event;
}

static char *
name_for_message(const Profile *p, uint32 frame)
{
	return str_for_message(string_at(p, frame_at(p, frame)->name));
}

/* The stretch between two events is a sample, unless no frame is open. */
static void
read_events(SpeedscopeReader *r, const Track *track)
{
	Profile *p = r->profile;
	JsonCursor *c = open_member(track, track->events, "events");
	uint32 stack = ROOT;
	int64 since = NO_TIME;

	json_enter_array(c);
	while (json_next_element(c))
	{
		FrameEvent event = read_event(r, track, c);
		TreeNode top = p->stacks.nodes.items[stack];
		int64 weight;

		if (event.at < since)
			json_fail(c, "event is earlier than the one before it");
		if (stack != ROOT && event.at > since)
		{
			if (pg_sub_s64_overflow(event.at, since, &weight))
				weight_overflow();
			add_sample(p, track, stack, since, weight);
		}
		since = event.at;

		if (event.type == 'O')
			stack = profile_call(p, stack, event.frame);
		else if (stack != ROOT && top.frame == event.frame)
			stack = top.parent;
		else
			json_fail(c, "closes \"%s\", which is not the innermost open frame",
					  name_for_message(p, event.frame));
	}
	if (stack != ROOT)
		json_fail(c, "\"%s\" is never closed",
				  name_for_message(p, p->stacks.nodes.items[stack].frame));
	json_close(c);
}

/*
 * The total weight of the events is taken to be their last time, since tracks
 * begin at or near 0.
 */
static Survey
survey_events(const Track *track, int64 *count)
{
	JsonCursor *c = open_member(track, track->events, "events");
	Survey survey = {0};

	json_enter_array(c);
	while (json_next_element(c))
	{
		json_enter_object(c);
		while (json_next_key(c))
		{
			if (!json_key_is(c, "at"))
			{
				json_skip(c);
				continue;
			}
			survey.total = 0;
			survey_add(&survey, json_read_text(c));
			(*count)++;
		}
	}
	json_close(c);
	return survey;
}

static Survey
survey_weights(const Track *track, int64 *count)
{
	JsonCursor *c = open_member(track, track->weights, "weights");
	Survey survey = {0};

	json_enter_array(c);
	for (; json_next_element(c); (*count)++)
		survey_add(&survey, json_read_text(c));
	json_close(c);
	return survey;
}

/*
 * Weights without a unit may be fractions, such as shares of 1 or seconds.
 * They are scaled up so that rounding does not lose them.
 */
static void
scale_small_counts(SpeedscopeReader *r, Notice *notice)
{
	uint32 metric = profile_find_metric(r->profile, SAMPLES);
	Survey survey = {0};
	int64 count = 0;

	for (uint32 i = 0; i < r->tracks.count && !survey_is_large(survey); i++)
	{
		const Track *track = &r->tracks.items[i];

		if (track->metric == metric)
			survey_combine(&survey, track->evented
										? survey_events(track, &count)
										: survey_weights(track, &count));
	}
	for (uint32 i = 0; i < r->tracks.count; i++)
	{
		if (r->tracks.items[i].metric == metric)
			r->tracks.items[i].scale = survey_scale(survey);
	}
	notice_add_scaled_weights(notice, count, survey_scale(survey));
}

/* The first in the file that is not empty. */
static void
choose_default_metric(Profile *p)
{
	for (uint32 m = p->metrics.count; m-- > 0;)
	{
		if (p->metrics.items[m].magnitude > 0)
			p->default_metric = m;
	}
}

static void
read_outline(SpeedscopeReader *r, Str text)
{
	JsonCursor *c = json_open(text, format_name(FORMAT_SPEEDSCOPE), "$");
	bool has_profiles = false;

	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_key_is(c, "shared"))
			read_shared(r, c);
		else if (json_key_is(c, "profiles"))
		{
			has_profiles = true;
			json_enter_array(c);
			while (json_next_element(c))
				note_track(r, c);
		}
		else if (is_reserved_key(c))
			json_skip(c);
		else
			json_object_take(&r->object, c);
	}
	check_present(c, has_profiles, "profiles");
	json_close(c);
	r->profile->meta = profile_object(r->profile, &r->object);
}

Profile *
read_speedscope(Str text, Notice *notice)
{
	Profile *p = profile_create(FORMAT_SPEEDSCOPE, DETAIL_TIMELINE);
	SpeedscopeReader r = {.profile = p, .first = NO_TIME, .last = NO_TIME};

	read_outline(&r, text);
	scale_small_counts(&r, notice);
	for (uint32 i = 0; i < r.tracks.count; i++)
	{
		const Track *track = &r.tracks.items[i];
		int64 start = read_bound(&r, track, track->start, "startValue");

		read_bound(&r, track, track->end, "endValue");
		if (track->evented)
			read_events(&r, track);
		else
			read_samples(&r, track, start);
	}
	if (r.tracks.count == 0)
		profile_metric(p, SAMPLES, COUNT);
	choose_default_metric(p);

	/* The format does not say from when its times count. */
	if (r.first != NO_TIME)
	{
		timeline_shift(p, r.first);
		profile_set_extent(p, NO_TIME, r.last - r.first);
	}
	return p;
}
