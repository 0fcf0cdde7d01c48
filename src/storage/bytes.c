/*
 * bytes.c
 *		The numbers and strings that the stored value is made of.
 */
#include "storage/bytes.h"

#define RECURRING_NONE 0
#define RECURRING_NEW 1
#define RECURRING_EARLIER 2

void
corrupt(const char *part)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("stored profile is corrupt: invalid %s", part));
}

void
put_str(StringInfo out, Str s)
{
	put_uint(out, s.len);
	append_str(out, s);
}

Str
get_str(ByteReader *in)
{
	uint64 len = get_uint(in);
	Str s = {len > 0 ? (const char *) in->at : NULL, len};

	corrupt_unless(len <= bytes_left(in), "string length");
	in->at += len;
	return s;
}

void
put_time(StringInfo out, int64 time)
{
	check_time(time);
	put_uint(out, time == NO_TIME ? 0 : zigzag(time) + 1);
}

int64
get_time(ByteReader *in)
{
	uint64 code = get_uint(in);

	corrupt_unless(code <= zigzag(MAX_TIME) + 1, "time");
	return code == 0 ? NO_TIME : unzigzag(code - 1);
}

void
put_recurring(StringInfo out, WrittenStrings *written, const Profile *p,
			  StringId id, size_t len)
{
	uint32 known = written->texts.keys.count;
	Str text = {string_at(p, id).data, len};
	uint32 *number;

	if (len == 0)
	{
		put_uint(out, RECURRING_NONE);
		return;
	}
	number = idmap_slot(&written->numbers, id_pair(id, len));
	if (*number == NOT_FOUND)
		*number = dict_add(&written->texts, text.data, text.len);
	put_uint(out,
			 *number < known ? RECURRING_EARLIER + *number : RECURRING_NEW);
	if (*number == known)
		put_str(out, text);
}

StringId
get_recurring(ByteReader *in, EarlierStrings *earlier, Profile *p, bool is_name)
{
	uint32 code = get_below(in, RECURRING_EARLIER + earlier->count, "string");
	StringId id;

	if (code == RECURRING_NONE)
		return NO_STRING;
	if (code == RECURRING_NEW)
	{
		id = profile_string(p, get_str(in));
		VECTOR_PUSH(*earlier) = id;
	}
	else
		id = earlier->items[code - RECURRING_EARLIER];
	corrupt_unless(!is_name || string_at(p, id).len <= MAX_NAME_BYTES,
				   "name length");
	return id;
}
