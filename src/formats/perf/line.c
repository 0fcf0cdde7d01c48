/*
 * perf/line.c
 *		The syntax of the lines that "perf script" prints.
 *
 * Where the words of a line can be read in two ways, the widths to which perf
 * pads its numbers decide.
 */
#include "formats/perf/line.h"

#include "formats/perf/extras.h"
#include "formats/perf/text.h"

#define COMMAND_WIDTH 16 /* where there is no call chain */
#define TID_WIDTH 5
#define PERIOD_WIDTH 10

/* No kernel's command is so long, but files are also edited and converted. */
#define MAX_COMMAND_BYTES 256

#define MISC_LETTERS "KUHGgMESp"

/* A thread or CPU that is unknown is -1. */
static bool
is_id(Str s)
{
	return is_number(
		str_starts_with(s, STR("-")) ? between(s.data + 1, end_of(s)) : s);
}

static bool
is_time(Str s)
{
	const char *point =
		str_ends_with(s, STR(":")) ? memchr(s.data, '.', s.len) : NULL;

	return point && is_number(between(s.data, point)) &&
		   is_number(between(point + 1, end_of(s) - 1));
}

/* What -F +tod prints: 2026-12-25 20:25:01.900902 */
static bool
is_time_of_day(Word date, Str line)
{
	Str time;

	if (date.text.len != strlen("2026-12-25") || date.text.data[4] != '-' ||
		!consists_of(date.text, DIGITS "-"))
		return false;
	time = next_word(date, line).text;
	return time.len >= strlen("20:25:01") && time.data[2] == ':' &&
		   consists_of(time, DIGITS ":.");
}

static bool
split_ids(Str word, PerfHeading *h)
{
	const char *slash = find_last(word, '/');
	Str pid = slash ? between(word.data, slash) : NO_STR;
	Str tid = slash ? between(slash + 1, end_of(word)) : word;

	if (!is_id(tid) || (slash && !is_id(pid)))
		return false;
	h->pid = pid;
	h->tid = tid;
	return true;
}

static bool
is_cpu(Str s)
{
	return s.len > 2 && s.data[0] == '[' && end_of(s)[-1] == ']' &&
		   is_id((Str){s.data + 1, s.len - 2});
}

static bool
is_period(Word word)
{
	/* An address may be all digits, but it is padded further. */
	return is_number(word.text) &&
		   (word.width <= ADDRESS_WIDTH || word.text.len > ADDRESS_WIDTH);
}

static bool
is_event(Str s)
{
	return (str_ends_with(s, STR(":")) && !consists_of(s, DIGITS ".:")) ||
		   str_starts_with(s, PERF_SIDE_BAND);
}

/* Reads a heading as if its command ended before this word. */
static PerfHeading
split_from(Word first, Str line)
{
	PerfHeading h = {0};
	Word word = first;
	bool has_date;

	if (split_ids(word.text, &h))
		word = next_word(word, line);
	if (is_cpu(word.text))
	{
		h.cpu = (Str){word.text.data + 1, word.text.len - 2};
		word = next_word(word, line);
	}
	if (word.text.data != first.text.data && !is_time(word.text) &&
		consists_of(word.text, MISC_LETTERS))
		word = next_word(word, line);
	has_date = is_time_of_day(word, line);
	if (has_date)
		word = next_word(next_word(word, line), line);
	if (is_time(word.text))
	{
		h.time = (Str){word.text.data, word.text.len - 1};
		word = next_word(word, line);
	}
	if (is_period(word))
	{
		h.period = word.text;
		word = next_word(word, line);
	}
	if (is_event(word.text))
	{
		h.event = word.text;
		h.event.len -= str_ends_with(word.text, STR(":"));
		word = next_word(word, line);
	}
	h.tid_unpadded = h.tid.len > 0 && h.pid.len == 0 && first.width < TID_WIDTH;
	h.rest = between(word.text.data, end_of(line));

	/* With nothing between them, a number may belong to either neighbour. */
	if (h.tid.len > 0 && h.pid.len + h.cpu.len + h.time.len == 0 && !has_date)
	{
		if (h.period.len > 0 && h.tid_unpadded)
			return (PerfHeading){0};
		if (h.period.len == 0 && first.width >= PERIOD_WIDTH &&
			is_number(h.tid))
		{
			h.period = h.tid;
			h.tid = NO_STR;
		}
	}
	h.fields = (h.tid.len > 0) + (h.cpu.len > 0) + has_date + (h.time.len > 0) +
			   (h.period.len > 0) + (h.event.len > 0);
	return h;
}

/* Where the "(library)" begins with which the text ends, or NULL. */
static const char *
find_library(Str s)
{
	int64 open = 0;
	bool unmatched = true; /* the last ")" is still to be matched */

	if (!str_ends_with(s, STR(")")))
		return NULL;
	for (const char *c = end_of(s) - 1; c > s.data; c--)
	{
		open += (*c == ')') - (*c == '(');
		if (*c != '(')
			continue;

		/* A path's own parentheses need not be balanced. */
		if (is_blank(c[-1]) && (c[1] == '/' || (open == 0 && unmatched)))
			return c;
		unmatched = unmatched && open > 0;
	}
	return NULL;
}

/*
 * A record without a call chain has its one frame in the heading: after the
 * arguments or a data address, and before registers or instruction bytes.
 */
static Str
find_frame(const PerfHeading *h, Str line)
{
	Str rest = perf_without_extras(h->rest);
	const char *close = find_last(rest, ')');
	const char *library =
		close ? find_library(between(line.data, close + 1)) : NULL;
	const char *start = h->rest.data;
	Str frame = NO_STR;
	bool may_begin = true; /* not inside a symbol */

	line = between(line.data, end_of(rest));
	if (library && (library[1] == '/' || library[1] == '['))
		line = between(line.data, close + 1);
	else if (close != end_of(line) - 1)
		library = NULL;

	while (start > line.data && is_blank(start[-1]))
		start--;
	for (Word word = word_after(start, line); word.text.len > 0;
		 word = next_word(word, line))
	{
		bool is_first = word.text.data == h->rest.data;
		bool padded = word.width >= ADDRESS_WIDTH;

		CHECK_FOR_INTERRUPTS();

		/*
		 * An argument can look like an address, so require two of these three
		 * signs.  What was taken for the frame so far was a data address or a
		 * weight, if a padded address follows.
		 */
		if (is_address(word.text) &&
			((may_begin && is_first + padded + (library != NULL) >= 2) ||
			 (frame.len > 0 && padded)))
			frame = between(word.text.data, end_of(line));
		may_begin = frame.len == 0 || str_ends_with(word.text, STR(")"));
	}
	return frame;
}

/*
 * Whether what the shorter reading took for fields is part of this reading's
 * command.  In the line
 *
 *		gc [12] 7: x   4242
 *
 * the command "gc" leaves a CPU and a time before the rest, "x".  But the
 * command "gc [12] 7: x" holds both, and is followed by a tid of perf's width.
 */
static bool
swallows_fields(const PerfHeading *h, const PerfHeading *shorter, Str line)
{
	const char *command_end = end_of(h->command);
	bool holds_them =
		shorter->rest.len > 0 &&
		shorter->rest.data <= word_after(command_end, line).text.data;
	bool fills_its_column = command_end - line.data == COMMAND_WIDTH;
	bool has_clean_tid = h->tid.len > 0 && !h->tid_unpadded && h->rest.len == 0;

	return holds_them && (fills_its_column || has_clean_tid);
}

/* Compares a reading with one that has a shorter command. */
static bool
is_better(const PerfHeading *h, const PerfHeading *best, Str line)
{
	if (h->fields == 0 || h->command.len > PERF_COMMAND_BYTES)
		return h->fields > best->fields;
	return h->fields >= best->fields || swallows_fields(h, best, line);
}

/*
 * A command such as "gc [old] 7: x" can look like other fields.  So try each
 * word as the first one after the command, and take the reading that finds the
 * most fields.
 */
PerfHeading
perf_split_heading(Str line, bool accept_unpadded)
{
	Word word = word_after(line.data, line);
	const char *start = word.text.data;
	PerfHeading best = {.command = between(start, end_of(line))};

	for (Str command = {start, 0};
		 word.text.len > 0 && command.len <= MAX_COMMAND_BYTES;
		 word = next_word(word, line))
	{
		PerfHeading h;

		if (command.len > PERF_COMMAND_BYTES && best.time.len > 0 &&
			best.event.len > 0)
			break;
		h = split_from(word, line);
		h.command = command;
		if ((accept_unpadded || !h.tid_unpadded) && is_better(&h, &best, line))
			best = h;
		command = between(start, end_of(word.text));
	}
	if (best.rest.len > 0)
		best.frame = find_frame(&best, line);
	return best;
}

static Str
without_offset(Str s)
{
	const char *plus = find_last(s, '+');

	if (plus && plus > s.data &&
		str_starts_with(between(plus, end_of(s)), STR("+0x")) &&
		is_address(between(plus + 3, end_of(s))))
		return between(s.data, plus);
	return s;
}

bool
perf_split_frame(Str line, PerfFrame *frame)
{
	Word address = word_after(line.data, line);
	const char *symbol;
	const char *library;

	if (!is_address(address.text))
		return false;
	symbol = next_word(address, line).text.data;
	library = find_library(line);
	frame->address = address.text;
	frame->symbol = without_offset(without_trailing_blanks(
		between(symbol, library ? library : end_of(line))));
	frame->library =
		library ? without_offset(between(library + 1, end_of(line) - 1))
				: NO_STR;
	return true;
}

bool
perf_is_frame_with_library(Str line)
{
	PerfFrame frame;

	return perf_split_frame(line, &frame) && frame.library.len > 0;
}

bool
perf_split_source(Str line, PerfSource *source)
{
	const char *mark;

	*source = (PerfSource){0};
	if (!str_starts_with(line, STR("  ")) || is_blank(line.data[2]))
		return false;
	line = perf_without_extras(between(line.data + 2, end_of(line)));

	/* Remarks: (inlined), and addr2line's (discriminator 3). */
	while ((mark = find_library(line)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		source->inlined |=
			str_equal(between(mark, end_of(line)), STR("(inlined)"));
		line = without_trailing_blanks(between(line.data, mark));
	}

	mark = find_last(line, ':');
	if (mark && consists_of(between(mark + 1, end_of(line)), DIGITS "?"))
	{
		Str file = between(line.data, mark);

		source->file = str_equal(file, STR("??")) ? NO_STR : file;
		source->line = between(mark + 1, end_of(line));
		return true;
	}

	/* Without debugging information: library[address], or symbol+offset. */
	if (str_ends_with(line, STR("]")) && (mark = find_last(line, '[')) != NULL)
		return is_address(between(mark + 1, end_of(line) - 1));
	mark = find_last(line, '+');
	return mark && is_number(between(mark + 1, end_of(line)));
}

bool
perf_is_padded(Str line, bool ends_in_space)
{
	Word first = word_after(line.data, line);
	Word second = next_word(first, line);
	PerfHeading ids;

	if (memchr(line.data, ';', line.len))
		return false;

	/* A command, or else an address, is right-aligned in the first column. */
	for (Word word = first; line.data[0] == ' ' && word.text.len > 0 &&
							end_of(word.text) - line.data <= COMMAND_WIDTH + 1;
		 word = next_word(word, line))
	{
		if (end_of(word.text) - line.data == COMMAND_WIDTH ||
			(word.width == ADDRESS_WIDTH + 1 && is_address(word.text)))
			return true;
	}

	/* Without a command, the line begins with a tid, a CPU or a period. */
	return (is_cpu(first.text) || split_ids(first.text, &ids)) &&
		   (ends_in_space || second.width >= PERIOD_WIDTH);
}
