/*
 * column.c
 *		A bit-packed column of integers, which is decoded without branches.
 */
#include "storage/column.h"

#include "port/pg_bitutils.h"

#include "base/rounding.h"
#include "storage/bits.h"

/* A packed column begins with its width, plus one of these. */
typedef enum Coding
{
	AS_THEY_ARE = 0,
	AS_ZIGZAG = 64,
	LESS_ONE = 128 /* only then may the width be 0 */
} Coding;

#define WIDTH_MASK 63

/* A scaled column begins with this instead. */
#define IS_SCALED 0

static inline uint64
code_of(int64 value, Coding coding)
{
	return coding == AS_ZIGZAG ? zigzag(value)
							   : (uint64) value - (coding == LESS_ONE);
}

/*
 * The width in bits that makes the column smallest.  It assumes that the
 * distance between two exceptions fits in one byte.
 */
static int
choose_width(const int64 *values, uint32 count, Coding coding)
{
	uint64 of_length[65] = {0};
	uint64 least = PG_UINT64_MAX;
	int longest = 1;
	int best = 1;

	for (uint32 i = 0; i < count; i++)
	{
		uint64 code = code_of(values[i], coding);
		int length = pg_leftmost_one_pos64(code | 1) + (code != 0);

		of_length[length]++;
		longest = Max(longest, length);
	}
	for (int width = Min(longest, MAX_WIDTH); width >= (coding != LESS_ONE);
		 width--)
	{
		uint64 bits = (uint64) count * width;

		/*
		 * An exception, which is a value wider than the column, takes a byte
		 * for its position and a varint for its high bits.  It is charged one
		 * byte more because it is slow to read.
		 */
		for (int length = width + 1; length <= longest; length++)
			bits += of_length[length] * 8 * (2 + (length - width + 6) / 7);
		if (bits < least)
		{
			least = bits;
			best = width;
		}
	}
	return best;
}

static void
put_packed(StringInfo out, const int64 *values, uint32 count, Coding coding)
{
	int width = choose_width(values, count, coding);
	uint32 done = 0;
	BitWriter bits;

	put_uint(out, width + coding);
	bits = begin_bits(out, (uint64) count * width);
	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0; i < count; i++)
		put_bits(&bits, code_of(values[i], coding), width);
	for (uint32 i = 0; i < count; i++)
	{
		uint64 high = code_of(values[i], coding) >> width;

		if (high == 0)
			continue;
		put_uint(out, i + 1 - done);
		put_uint(out, high);
		done = i + 1;
	}
	put_uint(out, 0);
}

void
put_column(StringInfo out, const int64 *values, uint32 count)
{
	put_packed(out, values, count, AS_THEY_ARE);
}

/* The greatest common divisor, or 1 if all values are zero. */
static int64
common_factor(const int64 *values, uint32 count)
{
	int64 factor = 0;

	for (uint32 i = 0; i < count && factor != 1; i++)
		factor = greatest_common_divisor(values[i], factor);
	return Max(factor, 1);
}

static Str
pack_quotients(const int64 *values, uint32 count, int64 factor)
{
	StringInfo packed = makeStringInfo();
	int64 *quotients = raw_array(int64, count);
	int64 least = PG_INT64_MAX;

	for (uint32 i = 0; i < count; i++)
	{
		quotients[i] = values[i] / factor;
		least = Min(least, quotients[i]);
	}
	put_packed(packed, quotients, count,
			   least < 0	? AS_ZIGZAG
			   : least == 1 ? LESS_ONE
							: AS_THEY_ARE);
	pfree(quotients);
	return str_of_buffer(packed);
}

/* A column refers forwards, so they are coded from the last to the first. */
void
put_columns(StringInfo out, int64 *const *columns, uint32 column_count,
			uint32 count)
{
	StringInfoData *coded = new_array(StringInfoData, column_count);
	Dict distinct = {0};
	uint64 *from_end = new_array(uint64, column_count); /* by number there */
	uint64 later_bytes = 0;

	for (uint32 c = column_count; c-- > 0;)
	{
		int64 factor = common_factor(columns[c], count);
		Str packed = pack_quotients(columns[c], count, factor);
		uint32 known = distinct.keys.count;
		uint32 number = dict_add(&distinct, packed.data, packed.len);

		initStringInfo(&coded[c]);
		if (factor != 1 || number < known)
		{
			put_uint(&coded[c], IS_SCALED);
			put_uint(&coded[c], factor);
			put_uint(&coded[c],
					 number < known ? later_bytes - from_end[number] + 1 : 0);
		}
		if (number == known)
		{
			append_str(&coded[c], packed);
			from_end[number] = later_bytes + packed.len;
		}
		later_bytes += coded[c].len;
		str_free(packed);
	}
	for (uint32 c = 0; c < column_count; c++)
	{
		append_str(out, str_of_buffer(&coded[c]));
		pfree(coded[c].data);
	}
}

/* Adds the least value to each. */
static void
get_low_bits(ByteReader *in, int64 *values, uint32 count, uint32 width,
			 int64 least)
{
	const uint8 *bytes = in->at;
	uint64 mask = (UINT64CONST(1) << width) - 1;
	uint64 bits = (uint64) count * width;
	size_t left = bytes_left(in);
	uint64 loadable; /* the bits from which eight bytes can be loaded */
	uint64 bit = 0;

	corrupt_unless(bits <= (uint64) left * 8, "size of a column");
	for (uint32 i = 0; width == 0 && i < count; i++)
		values[i] = least;
	loadable = left < sizeof(uint64) ? 0 : Min(bits, (left - 7) * 8);
#pragma GCC unroll 2
	for (; bit < loadable; bit += width)
		*values++ = least + (int64) load_bits(bytes, bit, mask);
	for (; bit < bits; bit += width)
		*values++ = least + (int64) load_last_bits(bytes, left, bit, mask);
	in->at += (bits + 7) / 8;
}

/*
 * Advances *done to just past the next exception.  Returns false if there are
 * no more.
 */
static inline bool
next_exception(ByteReader *in, uint32 count, uint32 *done)
{
	uint32 step = get_below(in, count - *done + 1, "exception in a column");

	*done += step;
	return step > 0;
}

static void
get_packed(ByteReader *reader, int64 *values, uint32 count)
{
	ByteReader in = *reader; /* a copy stays in registers */
	uint32 first = get_below(&in, LESS_ONE + WIDTH_MASK, "width of a column");
	uint32 width = first & WIDTH_MASK;
	Coding coding = first - width;
	uint32 done = 0;

	corrupt_unless(width >= (coding != LESS_ONE) && width <= MAX_WIDTH,
				   "width of a column");
	get_low_bits(&in, values, count, width, coding == LESS_ONE);
	while (next_exception(&in, count, &done))
		values[done - 1] =
			(int64) (values[done - 1] + (get_uint(&in) << width));
	for (uint32 i = 0; coding == AS_ZIGZAG && i < count; i++)
		values[i] = unzigzag(values[i]);
	*reader = in;
}

/*
 * Reads what precedes a column's packed values, and returns their reader.  That
 * is the same one if they follow, and otherwise the spare.
 */
static inline ByteReader *
open_column(ByteReader *in, ByteReader *spare, int64 *factor)
{
	uint64 distance;

	*factor = 1;
	if (bytes_left(in) == 0 || *in->at != IS_SCALED)
		return in;
	in->at++;
	*factor = (int64) get_uint(in);
	distance = get_uint(in);
	corrupt_unless(*factor > 0 && distance <= bytes_left(in), "scaled column");
	if (distance == 0)
		return in;
	*spare = (ByteReader){in->at + distance - 1, in->end};
	return spare;
}

static inline int64
scale(int64 value, int64 factor)
{
	if (unlikely(pg_mul_s64_overflow(value, factor, &value)))
		weight_overflow();
	return value;
}

void
get_column(ByteReader *reader, int64 *values, uint32 count)
{
	ByteReader spare;
	int64 factor;

	get_packed(open_column(reader, &spare, &factor), values, count);
	for (uint32 i = 0; factor != 1 && i < count; i++)
		values[i] = scale(values[i], factor);
}

static pg_noinline int64
add_any_column(ByteReader *reader, int64 *sums, const uint32 *places,
			   uint32 count, int64 *magnitude)
{
	int64 *values = new_array(int64, count);
	int64 total = 0;

	get_column(reader, values, count);
	for (uint32 i = 0; i < count; i++)
	{
		add_magnitude(magnitude, values[i]);
		sums[places[i]] += values[i];
		total += values[i];
	}
	pfree(values);
	return total;
}

/* Returns the sum before scaling.  It is inlined for the usual factor of 1. */
static pg_attribute_always_inline int64
add_low_bits(const uint8 *bytes, uint64 width, uint64 least, int64 factor,
			 uint64 *sums, const uint32 *places, uint32 count)
{
	uint64 mask = (UINT64CONST(1) << width) - 1;
	int64 total = 0;

#pragma GCC unroll 2
	for (uint64 i = 0; i < count; i++)
	{
		uint64 low = load_bits(bytes, i * width, mask) + least;

		sums[places[i]] += low * factor;
		total += (int64) low;
	}
	return total;
}

/*
 * The fast path needs a column that is not zigzag-coded.  A value is then the
 * sum of its low and high bits, so the two can be added separately.
 */
int64
add_column(ByteReader *reader, int64 *sums, const uint32 *places, uint32 count,
		   int64 *magnitude)
{
	ByteReader whole = *reader;
	ByteReader spare;
	int64 factor;
	ByteReader *packed = open_column(&whole, &spare, &factor);
	ByteReader in = *packed;
	uint64 first = get_uint(&in);
	uint64 least = first >= LESS_ONE;
	uint64 width = first - least * LESS_ONE;
	uint64 *into = (uint64 *) sums;
	int64 total;
	uint32 done = 0;

	if (unlikely(first == 0 || width > SAFE_WEIGHT_BITS ||
				 count * width / 8 + sizeof(uint64) > bytes_left(&in)))
		return add_any_column(reader, sums, places, count, magnitude);

	total =
		factor == 1
			? add_low_bits(in.at, width, least, 1, into, places, count)
			: add_low_bits(in.at, width, least, factor, into, places, count);
	in.at += (count * width + 7) / 8;
	total = scale(total, factor);
	add_magnitude(magnitude, total);

	while (next_exception(&in, count, &done))
	{
		int64 high = scale((int64) (get_uint(&in) << width), factor);

		add_magnitude(magnitude, high);
		into[places[done - 1]] += high;
		total += high;
	}
	*packed = in;
	*reader = whole;
	return total;
}
