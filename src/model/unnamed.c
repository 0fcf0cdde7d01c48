/*
 * unnamed.c
 *		Makes and recognizes frames that have a build and an address for a name.
 */
#include "model/unnamed.h"

#include "base/slices.h"

/* These are stored, in the files of frames. */
static const char *const space_prefixes[] = {
	[ADDRESS_IN_FILE] = "build:",
	[ADDRESS_IN_IMAGE] = "image:",
	[ADDRESS_AS_LINKED] = "linked:",
};

static inline int
hex_digit(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	if (c >= 'a' && c <= 'f')
		return c - 'a' + 10;
	return c >= 'A' && c <= 'F' ? c - 'A' + 10 : -1;
}

bool
is_hex(Str s)
{
	for (size_t i = 0; i < s.len; i++)
	{
		if (hex_digit(s.data[i]) < 0)
			return false;
	}
	return true;
}

bool
parse_hex(Str digits, uint64 *value)
{
	if (digits.len == 0 || digits.len > 2 * sizeof(uint64) || !is_hex(digits))
		return false;
	*value = 0;
	for (size_t i = 0; i < digits.len; i++)
		*value = *value << 4 | (uint64) hex_digit(digits.data[i]);
	return true;
}

bool
parse_address(Str text, uint64 *address)
{
	return str_starts_with(text, STR("0x")) &&
		   parse_hex(slice_from(text, 2), address);
}

void
profile_name_by_build(Profile *p, Frame *frame, BuildAddress place)
{
	StringInfoData file;

	Assert(place.build.len > 0);
	initStringInfo(&file);
	appendStringInfoString(&file, space_prefixes[place.space]);
	append_str(&file, place.build);
	if (is_hex(place.build))
	{
		for (int i = 0; i < file.len; i++)
			file.data[i] = (char) pg_ascii_tolower(file.data[i]);
	}
	frame->file = profile_name(p, str_of_buffer(&file));
	pfree(file.data);
	profile_name_by_address(p, frame, place.address);
}

bool
parse_unnamed(Str name, Str file, BuildAddress *place)
{
	if (!parse_address(name, &place->address))
		return false;
	for (size_t space = 0; space < lengthof(space_prefixes); space++)
	{
		Str prefix = str_of(space_prefixes[space]);

		if (file.len > prefix.len && str_starts_with(file, prefix))
		{
			place->space = (AddressSpace) space;
			place->build = slice_from(file, prefix.len);
			return true;
		}
	}
	return false;
}
