/*
 * firefox/location.c
 *		Takes a raw profile's locations apart, from their end.
 */
#include "formats/firefox/location.h"

#include "base/decimal.h"

void
firefox_name_by_address(Profile *p, Frame *frame, const Library *library,
						uint64 address)
{
	Str build = library ? string_at(p, library->build) : NO_STR;

	/* Older versions list a library's code, rather than all of its image. */
	if (is_build_id(build) && frame->file == NO_STRING)
		profile_name_by_build(
			p, frame,
			(BuildAddress){
				build, library->offset > 0 ? ADDRESS_IN_FILE : ADDRESS_IN_IMAGE,
				address});
	else
		profile_name_by_address(p, frame, address);
}

/* An address within its library is the same in every run. */
static Frame
frame_at_address(Profile *p, uint64 address, const Libraries *libraries)
{
	Frame frame = {0};
	uint32 low = 0;
	uint32 high = libraries->count;

	while (low < high)
	{
		uint32 middle = low + (high - low) / 2;
		const Library *library = &libraries->items[middle];

		if (address >= library->limit)
			low = middle + 1;
		else if (address < library->start)
			high = middle;
		else
		{
			frame.module = library->module;
			firefox_name_by_address(p, &frame, library,
									address - library->start + library->offset);
			return frame;
		}
	}
	profile_name_by_address(p, &frame, address);
	return frame;
}

static bool
cut_suffix(Str *text, Str suffix)
{
	if (!str_ends_with(*text, suffix))
		return false;
	text->len -= suffix.len;
	return true;
}

/* Cuts digits off the end, if the introduction stands before them. */
static bool
cut_number(Str *text, Str introduction, int32 *number)
{
	Str rest = *text;
	int64 value = 0;
	Str digits;

	while (rest.len > 0 && rest.data[rest.len - 1] >= '0' &&
		   rest.data[rest.len - 1] <= '9')
		rest.len--;
	digits = (Str){rest.data + rest.len, text->len - rest.len};
	if (digits.len == 0 || !cut_suffix(&rest, introduction))
		return false;
	decimal_to_int64(digits, 0, &value, NULL);
	*number = value <= PG_INT32_MAX ? (int32) value : 0;
	*text = rest;
	return true;
}

/* Cuts the text at the last separator, and returns what followed, or NO_STR. */
static Str
cut_at_last(Str *text, Str separator)
{
	for (Str rest = *text; rest.len > 0; rest.len--)
	{
		Str after = {rest.data + rest.len, text->len - rest.len};

		if (cut_suffix(&rest, separator))
		{
			*text = rest;
			return after;
		}
	}
	return NO_STR;
}

/* An offset, or a file and line in parentheses, may follow the library. */
static bool
parse_native(Profile *p, Str text, Frame *frame)
{
	Str after = cut_at_last(&text, STR(" (in "));
	const char *close = after.len ? memchr(after.data, ')', after.len) : NULL;
	Str place;
	int32 offset;

	if (close == NULL)
		return false;
	place = (Str){close + 1, after.data + after.len - close - 1};
	if (str_starts_with(place, STR(" (")) && cut_suffix(&place, STR(")")) &&
		cut_number(&place, STR(":"), &frame->line))
		frame->file = profile_name(p, (Str){place.data + 2, place.len - 2});
	else if (!(place.len == 0 ||
			   (cut_number(&place, STR(" + "), &offset) && place.len == 0)))
		return false;
	frame->name = profile_name(p, text);
	frame->module = profile_name(p, (Str){after.data, close - after.data});
	return true;
}

static bool
parse_script(Profile *p, Str text, Frame *frame)
{
	bool has_name = cut_suffix(&text, STR(")"));
	int32 line;
	int32 column = 0;
	Str url;
	Str loaded;

	if (!cut_number(&text, STR(":"), &column))
		return false;
	if (!cut_number(&text, STR(":"), &line))
	{
		line = column;
		column = 0;
	}
	url = has_name ? cut_at_last(&text, STR(" (")) : text;
	if (url.len == 0)
		return false;

	/* A script that another loaded is "loader.js -> script.js". */
	loaded = cut_at_last(&(Str){url.data, url.len}, STR(" -> "));
	if (loaded.data)
		url = loaded;
	*frame =
		(Frame){.file = profile_name(p, url), .line = line, .column = column};
	if (has_name && text.len > 0)
		frame->name = profile_name(p, text);
	else
	{
		char *name = psprintf("(root scope) %.*s", (int) url.len, url.data);

		frame->name = profile_name(p, str_of(name));
		pfree(name);
	}
	return true;
}

/*
 * The source number differs from run to run, so it is removed from labels too.
 */
static Str
without_source_number(Str location)
{
	Str rest = location;
	int32 number;

	if (cut_suffix(&rest, STR("]")) && cut_number(&rest, STR("["), &number) &&
		memchr(rest.data, ':', rest.len) != NULL &&
		(str_ends_with(rest, STR(")")) ||
		 memchr(rest.data, '/', rest.len) != NULL))
		return rest;
	return location;
}

Frame
firefox_location(Profile *p, Str location, const Libraries *libraries)
{
	Frame frame = {0};
	uint64 address;

	check_name_length(location);
	if (parse_address(location, &address))
		return frame_at_address(p, address, libraries);
	if (parse_native(p, location, &frame))
		return frame;
	location = without_source_number(location);
	if (parse_script(p, location, &frame))
		return frame;
	return (Frame){.name = profile_name(p, location)};
}
