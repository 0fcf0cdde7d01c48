/*
 * perf/read.c
 *		Reads the output of "perf script".
 *
 * Nearly all of such a file is frame lines that it has had before, so a line
 * is first looked up whole, and taken apart only if it is new.
 *
 * A record ends where the next begins, and neither blank lines nor indentation
 * are relied on: they do not survive editors, and differ between versions.
 */
#include "formats/reader.h"

#include "mb/pg_wchar.h"

#include "base/decimal.h"
#include "formats/lines.h"
#include "formats/perf/binaries.h"
#include "formats/perf/classify.h"
#include "formats/perf/events.h"
#include "formats/perf/extras.h"
#include "formats/perf/header.h"
#include "formats/perf/line.h"
#include "formats/perf/messages.h"
#include "json/object.h"
#include "model/timeline.h"

/* At most; see shows_deltas(). */
#define DELTAS_PER_STEP_BACK 8

/* What a frame's line says, wherever it stands. */
typedef struct FrameLine
{
	uint32 frame;
	bool lacks_name;
	uint64 address;
} FrameLine;

typedef struct PerfReader
{
	Profile *profile;
	Lines lines;
	bool accept_unpadded; /* see perf_split_heading() */
	bool has_deltas;	  /* see shows_deltas() */
	bool absolute_chains; /* see PerfBinaries */
	int64 time;			  /* of the last record that had one */

	/* What the headings so far were like. */
	bool bare; /* neither time nor event */
	bool has_commands;
	bool has_unpadded_tids;
	bool lacks_tids;
	bool has_tabs; /* before the frames of call chains */
	bool begins_at_zero;
	int64 times;
	int64 steps_back; /* times that were less than the one before */

	/* Each Dict numbers the items of the array after it. */
	Dict frame_lines;
	VECTOR(FrameLine) frames;
	Dict cpus;
	VECTOR(StringId) cpu_labels;
	JsonObject object;

	PerfHeader header;
	PerfBinaries binaries;
	PerfEvents events;
	int64 message_lines;

	VECTOR(uint32) chain; /* of the last record, leaf first */
	uint32 heading_frame; /* or NOT_FOUND; counts only without a chain */
	uint32 process;
	bool after_user_frame; /* so the next one is a caller */
	bool in_record;
} PerfReader;

static FrameLine
read_frame(PerfReader *r, Str text)
{
	Profile *p = r->profile;
	uint32 number = dict_add(&r->frame_lines, text.data, text.len);
	PerfFrame parts;

	if (number == r->frames.count && perf_split_frame(text, &parts))
	{
		Frame frame = {.name = lines_name(&r->lines, p, parts.symbol),
					   .module = lines_name(&r->lines, p, parts.library)};
		FrameLine line = {.lacks_name =
							  parts.symbol.len == 0 ||
							  str_equal(parts.symbol, STR("[unknown]"))};

		parse_hex(parts.address, &line.address);
		if (frame.name == NO_STRING)
		{
			char name[sizeof("0x") + 2 * sizeof(uint64)];

			snprintf(name, sizeof(name), "0x%.*s", (int) parts.address.len,
					 parts.address.data);
			frame.name = profile_name(p, str_of(name));
			frame.stand_ins = NAME_IS_ADDRESS;
		}
		line.frame = profile_frame(p, frame);
		VECTOR_PUSH(r->frames) = line;
	}
	return r->frames.items[number];
}

static uint32
place_frame(PerfReader *r, FrameLine line, bool is_absolute)
{
	if (!line.lacks_name || r->binaries.mappings.count == 0)
		return line.frame;
	return perf_place_frame(
		&r->binaries, line.frame,
		(PerfPlace){line.address, is_absolute,
					r->after_user_frame && !r->header.has_call_addresses,
					r->process});
}

static inline void
add_to_chain(PerfReader *r, FrameLine line)
{
	if (unlikely(!r->in_record))
		lines_fail(&r->lines, "a frame has no record's heading before it; the "
							  "fields must include comm, tid, time or event");
	check_limit(r->chain.count + 1, MAX_STACK_DEPTH, "stack depth");
	VECTOR_PUSH(r->chain) = place_frame(r, line, r->absolute_chains);

	/* The frame below the kernel's is where the program was interrupted. */
	r->after_user_frame = !is_kernel_address(line.address);
}

static void
add_new_to_chain(PerfReader *r, Str text)
{
	FrameLine line = read_frame(r, text);

	perf_judge_chain(&r->binaries, frame_at(r->profile, line.frame)->module,
					 line.address);
	add_to_chain(r, line);
}

/* Reads what -F +srcline prints below a frame, if this line is that. */
static bool
read_source(PerfReader *r)
{
	Profile *p = r->profile;
	uint32 *last =
		r->chain.count > 0 ? &VECTOR_LAST(r->chain) : &r->heading_frame;
	PerfSource source;
	BuildAddress place;
	Frame frame;
	int64 line;

	if (*last == NOT_FOUND || !perf_split_source(r->lines.line, &source))
		return false;
	frame = *frame_at(p, *last);
	if (frame_is_unnamed(p, &frame, &place))
		return true;
	frame.file = lines_name(&r->lines, p, source.file);
	if (decimal_to_int64(source.line, 0, &line, NULL) && line <= PG_INT32_MAX)
		frame.line = (int32) line;
	if (source.inlined)
		frame.module = profile_name(p, STR("inlined"));
	*last = profile_frame(p, frame);
	return true;
}

static void
end_record(PerfReader *r)
{
	uint32 stack = ROOT;

	if (!r->in_record)
		return;
	if (r->chain.count == 0 && r->heading_frame != NOT_FOUND)
		VECTOR_PUSH(r->chain) = r->heading_frame;
	while (r->chain.count > 0)
		stack =
			profile_call(r->profile, stack, r->chain.items[--r->chain.count]);
	VECTOR_LAST(r->profile->samples).stack = stack;
	r->heading_frame = NOT_FOUND;
	r->after_user_frame = false;
	r->in_record = false;
}

/* The text without its last character, if that was cut in the middle. */
static Str
without_cut_character(Str text)
{
	size_t start = text.len;
	unsigned char first;

	while (start > 0 && (text.data[start - 1] & 0xC0) == 0x80)
		start--;
	first = start > 0 ? text.data[--start] : 0;
	if (text.len - start < (size_t) pg_utf_mblen(&first))
		text.len = start;
	return text;
}

/*
 * A thread changes its command by exec or by renaming itself.  It goes on as
 * another thread of the same id, so each sample has the name that it had then.
 */
static uint32
read_thread(PerfReader *r, const PerfHeading *h)
{
	Profile *p = r->profile;
	StringId name = lines_name(&r->lines, p, without_cut_character(h->command));
	StringId id = h->tid.len > 0 ? profile_name(p, h->tid) : name;
	uint32 known = p->threads.count;
	uint32 thread;
	int64 pid;

	if (id == NO_STRING)
		return NO_THREAD;
	thread = profile_thread(p, id, NO_STRING);
	if (thread < known && p->threads.items[thread].name != name)
		thread = profile_thread(p, id, name);
	if (thread == known)
	{
		if (decimal_to_int64(h->pid, 0, &pid, NULL))
			json_object_add_integer(&r->object, STR("pid"), pid);
		p->threads.items[thread].name = name;
		p->threads.items[thread].attributes = profile_object(p, &r->object);
	}
	return thread;
}

static StringId
read_cpu(PerfReader *r, Str text)
{
	uint32 number = dict_add(&r->cpus, text.data, text.len);
	int64 cpu;

	if (number == r->cpu_labels.count)
	{
		if (decimal_to_int64(text, 0, &cpu, NULL) && cpu >= 0)
			json_object_add_integer(&r->object, STR("cpu"), cpu);
		VECTOR_PUSH(r->cpu_labels) = profile_object(r->profile, &r->object);
	}
	return r->cpu_labels.items[number];
}

static int64
read_time(PerfReader *r, Str text)
{
	int64 origin = r->has_deltas ? r->time : 0;
	int64 time;

	if (!decimal_to_int64(text, NANOSECOND_DIGITS, &time, NULL) ||
		time > MAX_TIME - origin)
		lines_fail(&r->lines, "time %s is out of range", str_for_message(text));
	if (r->times++ == 0)
		r->begins_at_zero = time == 0;
	r->steps_back += time < r->time;
	r->time = origin + time;
	return r->time;
}

/*
 * With --deltatime, each record has the time since the one before it, and the
 * first has 0.  With --reltime the first has 0 too, but perf sorts its records,
 * so a true time is hardly ever less than the one before.  Of deltas, about
 * every other one is.
 */
static bool
shows_deltas(const PerfReader *r)
{
	return r->begins_at_zero && r->steps_back > r->times / DELTAS_PER_STEP_BACK;
}

static void
begin_record(PerfReader *r, const PerfHeading *h)
{
	Sample sample = {.offset = NO_TIME};
	int64 period = NO_PERIOD;
	int64 process = 0;

	end_record(r);
	if (h->time.len > 0)
		sample.offset = read_time(r, h->time);
	if (perf_is_side_band(h))
	{
		perf_read_mapping(&r->binaries, &r->lines);
		return;
	}
	if (h->period.len > 0 && !decimal_to_int64(h->period, 0, &period, NULL))
		lines_fail(&r->lines, "period %s is out of range",
				   str_for_message(h->period));
	perf_note_record(
		&r->events,
		string_at(r->profile, lines_name(&r->lines, r->profile, h->event)),
		period);
	sample.thread = read_thread(r, h);
	sample.labels = read_cpu(r, h->cpu);

	profile_add_sample(r->profile, sample);
	if (r->binaries.mappings.count > 0)
		decimal_to_int64(h->pid.len > 0 ? h->pid : h->tid, 0, &process, NULL);
	r->process = (uint32) process;
	if (h->frame.len > 0)
		r->heading_frame = place_frame(r, read_frame(r, h->frame), true);
	r->has_commands |= h->command.len > 0;
	r->has_unpadded_tids |= h->tid_unpadded;
	r->lacks_tids |= h->tid.len == 0;
	r->in_record = true;
}

/*
 * If the records have commands, a line such as "Error:" is a message of perf's,
 * and not an event.
 */
static bool
begins_record(const PerfReader *r, const PerfHeading *h)
{
	return perf_is_heading(r->lines.line, h) &&
		   (h->command.len > 0 || h->fields > 1 || !r->has_commands ||
			perf_is_side_band(h));
}

static void
read_new_line(PerfReader *r)
{
	Str line = r->lines.line;
	PerfHeading h;
	PerfFrame frame;

	if (perf_is_extra_line(line, r->has_tabs))
		return;
	if (perf_is_chain_line(line))
	{
		r->has_tabs = true;
		add_new_to_chain(r, line);
		return;
	}
	h = perf_split_heading(line, r->accept_unpadded);
	if (perf_is_comment(r->lines, &h))
	{
		perf_read_header_line(&r->header, line);
		perf_read_build_id(&r->binaries, &r->lines);
		return;
	}
	if (r->profile->samples.count == 0)
		r->bare = !perf_is_heading(line, &h) && perf_chain_follows(r->lines) &&
				  h.time.len + h.event.len + h.rest.len == 0;

	if (!begins_record(r, &h))
	{
		if (!r->bare && perf_split_frame(line, &frame))
		{
			add_new_to_chain(r, line);
			return;
		}
		if (read_source(r))
			return;
		if (!r->bare)
			lines_fail(&r->lines,
					   "expected a frame, or a record with its time or event, "
					   "but found \"%s\"",
					   str_for_message(line));
	}
	begin_record(r, &h);
}

static void
count_from_first_record(Profile *p, const PerfHeader *header)
{
	int64 first = timeline_first_offset(p);

	if (first == NO_TIME)
		return;
	timeline_shift(p, first);
	profile_set_extent(p, perf_time_of_day(header, first),
					   timeline_last_offset(p));
}

static void
read_records(PerfReader *r, Str text, bool accept_unpadded, bool has_deltas)
{
	*r = (PerfReader){.profile = profile_create(FORMAT_PERF, DETAIL_TIMELINE),
					  .lines = lines_open(text, FORMAT_PERF),
					  .accept_unpadded = accept_unpadded,
					  .has_deltas = has_deltas,
					  .absolute_chains = r->binaries.saw_absolute_chain,
					  .heading_frame = NOT_FOUND};
	r->binaries.p = r->profile;
	while (lines_next(&r->lines))
	{
		Str line = r->lines.line;
		uint32 known = dict_find(&r->frame_lines, line.data, line.len);

		if (known < r->frames.count)
			add_to_chain(r, r->frames.items[known]);
		else if (perf_skip_messages(&r->lines, &r->message_lines))
			read_new_line(r);
	}
	end_record(r);
}

Profile *
read_perf(Str text, Notice *notice)
{
	PerfReader r = {0};

	if (is_perf_data(text))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a perf.data file cannot be read as it is"),
				errdetail("It holds addresses, whose names are known only on "
						  "the machine that recorded it."),
				errhint("Run \"pgprofile load\" there, or load the output of "
						"\"perf script\"."));

	/* If the file turns out to have no tids, "worker 1" was all command. */
	read_records(&r, text, true, false);
	if (r.has_unpadded_tids && r.lacks_tids)
		read_records(&r, text, false, false);
	if (shows_deltas(&r) || r.binaries.saw_absolute_chain != r.absolute_chains)
		read_records(&r, text, r.accept_unpadded, shows_deltas(&r));
	perf_weigh_records(&r.events, r.profile);
	count_from_first_record(r.profile, &r.header);

	notice_add(notice, r.message_lines, "passed over", "line",
			   "of perf's own messages");
	notice_add_repaired_strings(notice, r.lines.repaired_names);
	return r.profile;
}
