/*
 * bytes.h
 *		The numbers and strings that the stored value is made of.
 *
 * Numbers are LEB128 varints, zigzag-coded where they may be negative.
 */
#ifndef PROFILE_BYTES_H
#define PROFILE_BYTES_H

#include "model/profile.h"

#define MAX_VARINT_BYTES 10

/* Raises "stored profile is corrupt", naming the part that is invalid. */
extern void corrupt(const char *part) __attribute__((noreturn, cold));

static inline void
corrupt_unless(bool valid, const char *part)
{
	if (unlikely(!valid))
		corrupt(part);
}

/* The same as "condition ? a : b", which a compiler would make a branch. */
static inline uint32
either(bool condition, uint32 a, uint32 b)
{
	return b ^ ((a ^ b) & -(uint32) condition);
}

static inline uint64
zigzag(int64 value)
{
	return ((uint64) value << 1) ^ (value < 0 ? PG_UINT64_MAX : 0);
}

static inline int64
unzigzag(uint64 code)
{
	return (int64) ((code >> 1) ^ (0 - (code & 1)));
}

/*
 * Makes room for so many numbers, and returns where they go.  After
 * write_uint() has written them, call end_uints().
 */
static inline char *
begin_uints(StringInfo out, int count)
{
	if (unlikely(out->len + count * MAX_VARINT_BYTES >= out->maxlen))
	{
		check_limit(out->len, MAX_UNPACKED_BYTES, "size in bytes of a section");
		enlargeStringInfo(out, count * MAX_VARINT_BYTES);
	}
	return out->data + out->len;
}

static inline char *
write_uint(char *at, uint64 value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (char) (value | 0x80);
	*at++ = (char) value;
	return at;
}

static inline void
end_uints(StringInfo out, const char *at)
{
	out->len = (int) (at - out->data);
}

static inline void
put_uint(StringInfo out, uint64 value)
{
	end_uints(out, write_uint(begin_uints(out, 1), value));
}

static inline void
put_int(StringInfo out, int64 value)
{
	put_uint(out, zigzag(value));
}

/* A length, then the bytes. */
extern void put_str(StringInfo out, Str s);

/* 0 for NO_TIME, else one more than the zigzag code. */
extern void put_time(StringInfo out, int64 time);

typedef struct ByteReader
{
	const uint8 *at;
	const uint8 *end;
} ByteReader;

static inline ByteReader
byte_reader(Str s)
{
	return (ByteReader){(const uint8 *) s.data, (const uint8 *) s.data + s.len};
}

static inline size_t
bytes_left(const ByteReader *in)
{
	return in->end - in->at;
}

static inline uint64
get_uint(ByteReader *in)
{
	uint64 value = 0;

	if (likely(in->at < in->end && *in->at < 0x80))
		return *in->at++;
	for (int shift = 0; shift < 64 && in->at < in->end; shift += 7)
	{
		uint8 byte = *in->at++;

		value |= (uint64) (byte & 0x7F) << shift;
		if (byte < 0x80)
			return value;
	}
	corrupt("number");
}

static inline int64
get_int(ByteReader *in)
{
	return unzigzag(get_uint(in));
}

/* A number that must be less than the bound, which fits uint32. */
static inline uint32
get_below(ByteReader *in, uint64 bound, const char *part)
{
	uint64 value = get_uint(in);

	corrupt_unless(value < bound, part);
	return (uint32) value;
}

/*
 * A number that fits uint32, where one byte and two are both frequent.  A
 * branch between them would often be mispredicted, so this has none.
 */
static inline uint32
get_short(ByteReader *in, const char *part)
{
	if (likely(bytes_left(in) >= 2 && (in->at[0] & in->at[1]) < 0x80))
	{
		uint32 low = in->at[0];
		uint32 high = in->at[1];
		uint32 is_long = low >> 7;

		in->at += 1 + is_long;
		return (low & 0x7F) | (high << 7 & -is_long);
	}
	return get_below(in, (uint64) PG_UINT32_MAX + 1, part);
}

extern Str get_str(ByteReader *in);
extern int64 get_time(ByteReader *in);

/*
 * A string that recurs within a section is written only once.  Each use is a
 * code: 0 means no string, 1 is followed by a new string, and n + 2 refers to
 * the nth earlier one, counting from 0.
 */
typedef struct WrittenStrings
{
	Dict texts;
	IdMap numbers; /* by id and length, so that a text is hashed only once */
} WrittenStrings;

/* Writes the first len bytes of one of the profile's strings. */
extern void put_recurring(StringInfo out, WrittenStrings *written,
						  const Profile *p, StringId id, size_t len);

typedef VECTOR(StringId) EarlierStrings;

/* Reads such a string into the profile: a name, or else JSON of any length. */
extern StringId get_recurring(ByteReader *in, EarlierStrings *earlier,
							  Profile *p, bool is_name);

#endif
