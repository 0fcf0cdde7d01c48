/*
 * perf/extras.c
 *		Recognizes what "perf script" prints besides headings and frames.
 */
#include "formats/perf/extras.h"

#include "base/slices.h"
#include "formats/perf/text.h"

#define SOURCE_NUMBER_WIDTH 8
#define BPF_OFFSET_COLUMN 18

/* An entry of a branch stack ends in its flags: 0x4011/0x4022/P/-/-/3. */
static bool
has_branch_flags(Str text)
{
	return slice_contains(text, STR("/-/-/")) ||
		   slice_contains(text, STR("/X/-/")) ||
		   slice_contains(text, STR("/-/A/")) ||
		   slice_contains(text, STR("/X/A/"));
}

static bool
is_page_size(Str word)
{
	return str_equal(word, STR("N/A")) ||
		   (word.len > 1 && is_number((Str){word.data, word.len - 1}) &&
			consists_of((Str){end_of(word) - 1, 1}, "BKMG"));
}

/* Whether only page sizes remain from this word on, of which there are two. */
static bool
only_page_sizes_remain(Word word, Str text)
{
	for (int i = 0; i < 2 && is_page_size(word.text); i++)
		word = next_word(word, text);
	return word.text.len == 0;
}

/* Whether this word begins a field that says what it is. */
static bool
begins_named_field(Word word, Str text)
{
	Str name = word.text;
	Word value = next_word(word, text);

	if (str_starts_with(name, STR("ABI:")))
		return is_number(between(name.data + strlen("ABI:"), end_of(name)));
	if (str_equal(name, STR("ilen:")) || str_equal(name, STR("insn:")))
		return is_address(value.text);
	if (str_equal(name, STR("IPC:")))
		return consists_of(value.text, DIGITS ".");

	/* The target of a branch. */
	return str_equal(name, STR("=>")) && is_address(value.text) &&
		   value.width >= ADDRESS_WIDTH;
}

/* No blank separates this field, so it is narrower by one than a frame's. */
static bool
is_physical_address(Word word)
{
	return is_address(word.text) && word.width == ADDRESS_WIDTH - 1;
}

Str
perf_without_extras(Str text)
{
	Word word = word_after(text.data, text);

	while ((word = next_word(word, text)).text.len > 0)
	{
		CHECK_FOR_INTERRUPTS();
		if (begins_named_field(word, text) || has_branch_flags(word.text) ||
			only_page_sizes_remain(
				is_physical_address(word) ? next_word(word, text) : word, text))
			break;
	}
	return without_trailing_blanks(between(text.data, word.text.data));
}

/* What -F +srccode prints: "|12       return x;" */
static bool
is_source_code(Str line, Word first)
{
	return line.data[0] == '|' &&
		   is_number(between(line.data + 1, end_of(first.text))) &&
		   (first.text.len == line.len ||
			next_word(first, line).text.data > line.data + SOURCE_NUMBER_WIDTH);
}

/* What -F +brstackinsn prints: labels, instructions and two complaints. */
static bool
is_disassembly(Str line, Word first)
{
	if (is_address(first.text))
		return first.text.len == ADDRESS_WIDTH &&
			   first.text.len + 1 < line.len && *end_of(first.text) == '\t';
	return str_ends_with(line, STR(":")) ||
		   str_ends_with(first.text, STR(":")) ||
		   str_starts_with(line, STR("\tmismatch of LBR data")) ||
		   str_starts_with(line, STR("\t... not reaching sample"));
}

/* A dump in hex, whose later lines begin with an offset such as "0008:". */
static bool
is_bpf_output(Str line, Word first, Str unindented)
{
	return str_starts_with(unindented, STR("BPF output:")) ||
		   str_starts_with(unindented, STR("BPF string:")) ||
		   (first.text.data == line.data + BPF_OFFSET_COLUMN &&
			str_ends_with(first.text, STR(":")) &&
			is_address((Str){first.text.data, first.text.len - 1}));
}

/* Below PERF_RECORD_NAMESPACES: "[0/net: 4/0xf0000000, 1/uts: ...". */
static bool
is_namespace_list(Str line, Word first)
{
	return consists_of(first.text, DIGITS "[/:_abcdefghijklmnopqrstuvwxyz") &&
		   slice_contains(first.text, STR("/")) &&
		   str_ends_with(first.text, STR(":")) &&
		   slice_contains(next_word(first, line).text, STR("/0")) &&
		   (str_ends_with(line, STR(",")) || str_ends_with(line, STR("]")));
}

/* Below PERF_RECORD_TEXT_POKE. */
static bool
is_patched_text(Str unindented)
{
	return str_starts_with(unindented, STR("Old bytes:")) ||
		   str_starts_with(unindented, STR("New bytes:"));
}

/* The fields that follow a call chain, in a line of their own. */
static bool
is_below_chain(Str line, Word first, bool has_tabs)
{
	Word second = next_word(first, line);

	if (has_tabs && is_address(first.text) &&
		end_of(first.text) == line.data + ADDRESS_WIDTH)
		return only_page_sizes_remain(second, line) ||
			   begins_named_field(second, line);

	/* A C++ symbol in a branch stack may be several words. */
	return begins_named_field(first, line) ||
		   only_page_sizes_remain(first, line) ||
		   has_branch_flags(first.text) ||
		   (has_tabs && first.text.data == line.data + 1 &&
			has_branch_flags(line));
}

bool
perf_is_extra_line(Str line, bool has_tabs)
{
	Word first = word_after(line.data, line);
	Str unindented = between(first.text.data, end_of(line));

	if (line.data[0] == '\t')
		return first.text.data == line.data + 1
				   ? is_disassembly(line, first)
				   : is_namespace_list(line, first);
	return is_below_chain(line, first, has_tabs) ||
		   is_source_code(line, first) ||
		   is_bpf_output(line, first, unindented) ||
		   is_namespace_list(line, first) || is_patched_text(unindented) ||
		   slice_contains(line, STR("\tmetric: "));
}
