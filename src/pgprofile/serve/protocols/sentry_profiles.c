/*
 * sentry_profiles.c
 *		What the server must know of a Sentry profile before it hands it on.
 *
 * A profile is too large to be held as a tree of JSON, so members are found in
 * its text.  The extension reads all of it later, and reports what is invalid.
 */
#include "pgprofile/serve/protocols/sentry_profiles.h"

#include "pgprofile/common/clock.h"
#include "pgprofile/serve/delivery/sentry_json.h"
#include "pgprofile/serve/http/json_text.h"

/* The SDK samples at 101 Hz unless told otherwise, and does not say. */
#define RUBY_INTERVAL (NANOSECONDS / 101)

bool
is_sample_profile(const Items *items)
{
	const char *content_type =
		json_string_value(json_object_get(items->header, "content_type"));
	Str rest = items->item.payload;
	Str key;
	Str value;

	if (!items->item.is_profile ||
		json_is_number(json_object_get(items->header, "meta_length")) ||
		(content_type &&
		 strcmp(content_type, "application/x-perfetto-trace") == 0))
		return false;
	while (json_text_next(&rest, &key))
	{
		if (str_starts_with(key, STR("\"profile\"")))
			return !json_text_has_string_next(rest);
		if (str_starts_with(key, STR("\"sampled_profile\"")) &&
			json_text_has_string_next(rest))
			return false;
		if (!json_text_next(&rest, &value))
			break;
	}
	return true;
}

typedef struct VernierSample
{
	Str text;
	Str thread;
	int64 offset;
} VernierSample;

/* The SDK writes the offset as a string of digits. */
static bool
take_sample(Str *samples, VernierSample *sample)
{
	Str offset;

	if (!json_text_next(samples, &sample->text) || sample->text.data[0] != '{')
		return false;
	sample->thread = json_text_member(sample->text, "\"thread_id\"");
	offset = json_text_member(sample->text, "\"elapsed_since_start_ns\"");
	if (offset.len < 3 || offset.data[0] != '"' ||
		offset.data[offset.len - 1] != '"' || offset.data[1] < '0')
		return false;
	sample->offset = strtoll(offset.data + 1, NULL, 10);
	return sample->offset >= 0 && sample->offset < PG_INT64_MAX / 4;
}

/*
 * A sample lasts until the next of its thread.  The last of the transaction's
 * thread lasts until the transaction ends.  Any other thread may have ended
 * sooner, so its last sample counts once.  Returns when the last of all ends,
 * or -1 if the samples are not as the SDK writes them.
 */
static int64
append_samples(Str samples, Str active_thread, int64 duration, StringInfo out)
{
	VernierSample next;
	bool has_next = take_sample(&samples, &next);
	int64 end = -1;

	while (has_next)
	{
		VernierSample sample = next;
		bool is_last = str_starts_with(samples, STR("]"));
		int64 wall = RUBY_INTERVAL;

		has_next = take_sample(&samples, &next);
		if (has_next && str_equal(next.thread, sample.thread))
			wall = next.offset - sample.offset;
		else if (str_equal(sample.thread, active_thread))
			wall = Max(duration - sample.offset, 0);
		if (wall < 0 || (!has_next && !is_last))
			return -1;
		appendStringInfo(
			out, "{\"$weights\":[%lld,%lld],",
			(long long) Max((wall + RUBY_INTERVAL / 2) / RUBY_INTERVAL, 1),
			(long long) wall);
		appendBinaryStringInfo(out, sample.text.data + 1,
							   (int) sample.text.len - 1);
		appendStringInfoString(out, has_next ? "," : "");
		end = Max(end, sample.offset + wall);
	}
	return end;
}

/* The document's timestamp in nanoseconds, or a negative number. */
static int64
start_of(Str profile)
{
	Str quoted = json_text_member(profile, "\"timestamp\"");
	char *text = quoted.len > 2 ? pnstrdup(quoted.data + 1, quoted.len - 2)
								: pstrdup("");
	int64 microseconds = sentry_read_time(text);

	pfree(text);
	return microseconds < PG_INT64_MAX / 4000 ? Max(microseconds, -1) * 1000
											  : -1;
}

/*
 * Vernier joins consecutive samples of one stack into one with a weight, which
 * the SDK leaves out.  So a second in one function is a single sample.  Only
 * the transaction tells how long the last one is, which is why this is done
 * here.  The weights are stated as in the text form of a profile.
 *
 * The SDK's other profiler, stackprof, writes no thread_metadata.
 */
bool
weigh_vernier(Str profile, int64 duration, StringInfo out)
{
	Str parts = json_text_member(profile, "\"profile\"");
	Str samples = json_text_member(parts, "\"samples\"");
	Str active_thread = json_text_member(
		json_text_member(profile, "\"transaction\""), "\"active_thread_id\"");
	int64 start = start_of(profile);
	const char *after;
	int64 end;

	if (!str_equal(json_text_member(profile, "\"platform\""),
				   STR("\"ruby\"")) ||
		json_text_member(parts, "\"thread_metadata\"").data == NULL ||
		json_text_member(profile, "\"$profile\"").data != NULL ||
		!str_starts_with(samples, STR("[")) || start < 0)
		return false;
	appendBinaryStringInfo(out, profile.data,
						   (int) (samples.data - profile.data) + 1);
	end = append_samples(samples, active_thread, duration * 1000, out);
	if (end < 0)
		return false;

	/* The rest of "profile", then our member, then the rest of the document. */
	after = samples.data + samples.len;
	appendStringInfoChar(out, ']');
	appendBinaryStringInfo(out, after, (int) (parts.data + parts.len - after));
	appendStringInfo(
		out,
		",\"$profile\":{\"start_ns\":%lld,\"end_ns\":%lld,\"duration_ns\":%lld,"
		"\"metrics\":[{\"name\":\"samples\",\"unit\":\"count\",\"default\":"
		"true},"
		"{\"name\":\"wall\",\"unit\":\"nanoseconds\"}]}",
		(long long) start, (long long) start + end, (long long) end);
	after = parts.data + parts.len;
	appendBinaryStringInfo(out, after,
						   (int) (profile.data + profile.len - after));
	return true;
}
