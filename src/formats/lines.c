/*
 * lines.c
 *		The lines of a text format: what is not needed for every line.
 */
#include "formats/lines.h"

Lines
lines_open(Str text, ProfileFormat format)
{
	bool has_lf = text.len > 0 && memchr(text.data, '\n', text.len) != NULL;

	return (Lines){
		.rest = text, .terminator = has_lf ? '\n' : '\r', .format = format};
}

char *
lines_place(const Lines *lines)
{
	return psprintf("line %u", lines->number);
}

StringId
lines_name(const Lines *lines, Profile *p, Str name)
{
	size_t valid = str_valid_length(name);

	if (valid < name.len)
		input_error(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE,
					format_name(lines->format), lines_place(lines),
					"byte 0x%02x in \"%s\" is not UTF-8 text; save the file as "
					"UTF-8",
					(unsigned char) name.data[valid], str_for_message(name));
	return profile_name(p, name);
}
