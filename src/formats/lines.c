/*
 * lines.c
 *		The lines of a text format: the functions that need not be inline.
 */
#include "formats/lines.h"

#include "base/utf8.h"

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
lines_name(Lines *lines, Profile *p, Str name)
{
	StringInfoData repaired;
	StringId id;

	if (str_valid_length(name) == name.len)
		return profile_name(p, name);

	/* No symbol has this byte, so the file is damaged, or is not text. */
	if (memchr(name.data, '\0', name.len) != NULL)
		input_error(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE,
					format_name(lines->format), lines_place(lines),
					"byte 0x00 in \"%s\" is not UTF-8 text; save the file as "
					"UTF-8",
					str_for_message(name));
	check_name_length(name);
	initStringInfo(&repaired);
	if (append_repaired_utf8(&repaired, name) &&
		profile_find_string(p, str_of_buffer(&repaired)) == NO_STRING)
		lines->repaired_names++;
	id = profile_name(p, str_of_buffer(&repaired));
	pfree(repaired.data);
	return id;
}
