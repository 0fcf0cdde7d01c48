/*
 * folded/read.c
 *		Reads folded stacks: "main;parse;read 42", a stack to a line.
 *
 * The format has no quoting, and a name may contain spaces and digits, so a
 * line is parsed from its end.  By itself, "worker 7 42" could be the name
 * "worker 7" with one count, or "worker" with the two counts of a differential
 * file.  A file is read as differential only if every line has two counts.
 */
#include "formats/reader.h"

#include "base/rounding.h"
#include "formats/folded/syntax.h"
#include "model/timeline.h"

#define BASELINE STR("baseline")
#define TOO_MANY_COUNTS 3

typedef struct CountColumn
{
	uint32 metric;
	Remainder remainder;
} CountColumn;

typedef struct FoldedReader
{
	Profile *profile;
	Lines lines;
	Dict names;
	VECTOR(uint32) frames; /* by name */
	int scale;			   /* the power of ten by which counts are multiplied */
	int64 counts;
	int64 bare_counts;
} FoldedReader;

static bool
next_stack_line(Lines *lines)
{
	while (lines_next(lines))
	{
		if (lines->line.data[0] != '#')
			return true;
	}
	return false;
}

/*
 * How many numbers each line ends in, from 1 to TOO_MANY_COUNTS.  A number
 * alone on its line is an empty stack that has lost its space, and says
 * nothing.
 */
static int
counts_per_line(Lines lines)
{
	int fewest = TOO_MANY_COUNTS;
	bool any = false;

	while (fewest > 1 && next_stack_line(&lines))
	{
		int found = 0;

		if (is_count(lines.line))
			continue;
		while (found < fewest && is_count(cut_last_word(&lines.line)))
			found++;
		fewest = found;
		any = true;
	}
	return any ? Max(fewest, 1) : 1;
}

/* Two columns share a scale, so that they can be compared. */
static int
choose_scale(Lines lines, int columns)
{
	Survey surveys[2] = {0};

	while (next_stack_line(&lines))
	{
		for (int i = 0; i < columns; i++)
		{
			Str word = cut_last_word(&lines.line);

			survey_add(&surveys[i], word.len > 0 ? word : lines.line);
			if (survey_is_large(surveys[i]))
				return 0;
		}
	}
	return survey_scale(
		(Survey){Max(surveys[0].total, surveys[1].total),
				 surveys[0].has_fractions || surveys[1].has_fractions});
}

static int64
cut_count(FoldedReader *r, Str *text, CountColumn *column)
{
	Str word = cut_last_word(text);
	int64 count;

	if (word.len == 0 && is_count(*text))
	{
		word = *text;
		text->len = 0;
		r->bare_counts++;
	}
	if (word.len == 0)
		lines_fail(&r->lines, "expected a space and a count after \"%s\"",
				   str_for_message(*text));
	if (!round_carrying(word, r->scale, &column->remainder, &count))
		lines_fail(&r->lines,
				   "expected a count such as 1234 or 12.5, within 64 bits, but "
				   "the line ends with \"%s\"",
				   str_for_message(word));
	r->counts++;
	return count;
}

static uint32
frame_named(FoldedReader *r, Str name)
{
	uint32 number = dict_add(&r->names, name.data, name.len);

	if (number == r->frames.count)
	{
		Frame frame = {.name = lines_name(&r->lines, r->profile, name)};

		VECTOR_PUSH(r->frames) = profile_frame(r->profile, frame);
	}
	return r->frames.items[number];
}

/* One space before a "#" only keeps the line from being a comment. */
static Str
without_comment_guard(Str text)
{
	return needs_comment_guard(text) && text.data[0] == ' '
			   ? (Str){text.data + 1, text.len - 1}
			   : text;
}

static uint32
read_stack(FoldedReader *r, Str text)
{
	const char *name = text.data;
	const char *end = name + text.len;
	uint32 stack = ROOT;

	if (text.len == 0)
		return ROOT;
	for (;;)
	{
		const char *separator = memchr(name, ';', end - name);
		Str this = {name, (separator ? separator : end) - name};

		stack = profile_call(r->profile, stack, frame_named(r, this));
		if (separator == NULL)
			return stack;
		name = separator + 1;
	}
}

Profile *
read_folded(Str text, Notice *notice)
{
	Profile *p = profile_create(FORMAT_FOLDED, DETAIL_STACKS);
	FoldedReader r = {.profile = p, .lines = lines_open(text, FORMAT_FOLDED)};
	int columns = counts_per_line(r.lines);
	bool two_counts = columns == 2;
	CountColumn baseline = {0};
	CountColumn samples = {0};

	if (columns == TOO_MANY_COUNTS && next_stack_line(&r.lines))
		lines_fail(
			&r.lines,
			"every line ends in three counts or more, as with Austin's --full, "
			"but only one or two can be read; keep the column that you want");
	r.scale = choose_scale(r.lines, columns);
	if (two_counts)
		baseline.metric = profile_metric(p, BASELINE, COUNT);
	p->default_metric = samples.metric = profile_metric(p, SAMPLES, COUNT);

	while (next_stack_line(&r.lines))
	{
		Str line = r.lines.line;
		int64 count = cut_count(&r, &line, &samples);
		int64 before = two_counts ? cut_count(&r, &line, &baseline) : 0;
		uint32 stack = read_stack(&r, without_comment_guard(line));

		profile_weigh_stack(p, stack, samples.metric, count);
		if (two_counts)
			profile_weigh_stack(p, stack, baseline.metric, before);
	}

	notice_add(notice, r.bare_counts, "gave an empty stack to", "line",
			   "with only a count");
	notice_add_scaled_weights(notice, r.counts, r.scale);
	notice_add_repaired_strings(notice, r.lines.repaired_names);
	return p;
}

/*
 * If only the second line looks right, the file is still taken as folded, so
 * that the reader reports the error in the first.
 */
bool
looks_like_folded(Str text)
{
	Lines lines = lines_open(text, FORMAT_FOLDED);

	for (int tried = 0; tried < 2 && next_stack_line(&lines);)
	{
		tried += !is_count(lines.line);
		if (is_count(cut_last_word(&lines.line)))
			return true;
	}
	return false;
}
