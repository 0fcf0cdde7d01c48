/*
 * numbers.c
 *		The ascending numbers that a thin value's stacks have in its symbols.
 */
#include "storage/numbers.h"

#include "port/pg_bitutils.h"

#include "storage/bits.h"
#include "storage/column.h"

/* Sized gaps begin with this byte, with which no column does. */
#define ARE_SIZED 63

/* A gap's width is stored as its excess over the least, in this many bits. */
#define SIZE_BITS 4
#define MAX_SIZE ((1 << SIZE_BITS) - 1)

/* With this, the widest gap has 32 bits. */
#define MAX_LEAST_WIDTH (32 - MAX_SIZE)

/* A column is faster to read, so sizing must save this much of it. */
#define LEAST_SAVING(bytes) Max((bytes) / 16, 32)

/* A gap plus 2^least has a leading one, which is not stored. */
static inline int
width_of(int64 gap, int least)
{
	return pg_leftmost_one_pos64(gap + (INT64CONST(1) << least));
}

static void
put_sized(StringInfo out, const int64 *gaps, uint32 count)
{
	int64 largest = 0;
	uint64 all_widths = 0;
	int least = 0;
	BitWriter bits;

	for (uint32 i = 0; i < count; i++)
		largest = Max(largest, gaps[i]);
	while (width_of(largest, least) > least + MAX_SIZE)
		least++;
	put_uint(out, ARE_SIZED);
	put_uint(out, least);
	bits = begin_bits(out, (uint64) count * SIZE_BITS);
	for (uint32 i = 0; i < count; i++)
	{
		all_widths += width_of(gaps[i], least);
		put_bits(&bits, width_of(gaps[i], least) - least, SIZE_BITS);
	}
	bits = begin_bits(out, all_widths);
	for (uint32 i = 0; i < count; i++)
		put_bits(&bits, gaps[i] + (INT64CONST(1) << least),
				 width_of(gaps[i], least));
}

void
put_numbers(StringInfo out, const uint32 *numbers, uint32 count)
{
	int64 *gaps = raw_array(int64, count);
	StringInfo column = makeStringInfo();
	StringInfo sized = makeStringInfo();
	int64 next = 0;

	for (uint32 i = 0; i < count; i++)
	{
		gaps[i] = numbers[i] - next;
		corrupt_unless(gaps[i] >= 0, "order of stacks");
		next = numbers[i] + 1;
	}
	put_column(column, gaps, count);
	put_sized(sized, gaps, count);
	if (sized->len < column->len - LEAST_SAVING(column->len))
		append_str(out, str_of_buffer(sized));
	else
		append_str(out, str_of_buffer(column));
	pfree(gaps);
}

/* Both readers return one more than the last number. */
static uint64
get_sized(ByteReader *in, uint32 *numbers, uint32 count)
{
	uint32 least = get_below(in, MAX_LEAST_WIDTH + 1, "width of a column");
	const uint8 *sizes = in->at;
	const uint8 *bytes;
	uint64 masks[MAX_SIZE + 1];
	uint64 offsets[MAX_SIZE + 1]; /* from the bits to the gap plus one */
	uint64 last = -1;
	uint64 bit = 0;
	uint64 i = 0;
	size_t left;

	corrupt_unless((count + 1) / 2 <= bytes_left(in), "size of a column");
	bytes = in->at += (count + 1) / 2;
	left = bytes_left(in);
	for (int size = 0; size <= MAX_SIZE; size++)
	{
		masks[size] = mask_of_width(least + size);
		offsets[size] = masks[size] - mask_of_width(least) + 1;
	}

	/* A byte has two sizes, and the first of their gaps takes at most four. */
	for (; i + 1 < count && bit / 8 + 4 + sizeof(uint64) <= left; i += 2)
	{
		uint32 first = sizes[i / 2] & MAX_SIZE;
		uint32 second = sizes[i / 2] >> SIZE_BITS;

		numbers[i] = last +=
			load_bits(bytes, bit, masks[first]) + offsets[first];
		bit += least + first;
		numbers[i + 1] = last +=
			load_bits(bytes, bit, masks[second]) + offsets[second];
		bit += least + second;
	}
	for (; i < count; i++)
	{
		uint32 size = sizes[i / 2] >> i % 2 * SIZE_BITS & MAX_SIZE;

		corrupt_unless(bit + least + size <= (uint64) left * 8,
					   "size of a column");
		numbers[i] = last +=
			load_last_bits(bytes, Min(left, bit / 8 + sizeof(uint64)), bit,
						   masks[size]) +
			offsets[size];
		bit += least + size;
	}
	in->at += (bit + 7) / 8;
	return last + 1;
}

static uint64
get_gap_column(ByteReader *in, uint32 *numbers, uint32 count, int64 *gaps)
{
	uint64 next = 0;
	uint64 bits = 0;

	get_column(in, gaps, count);
#pragma GCC unroll 2
	for (uint32 i = 0; i < count; i++)
	{
		bits |= gaps[i];
		next += (uint64) gaps[i] + 1;
		numbers[i] = next - 1;
	}
	corrupt_unless(bits <= PG_UINT32_MAX, "number of a stack");
	return next;
}

void
get_numbers(ByteReader *in, uint32 *numbers, uint32 count, uint32 bound,
			int64 *scratch)
{
	bool are_sized = bytes_left(in) > 0 && *in->at == ARE_SIZED;
	uint64 next;

	in->at += are_sized;
	next = are_sized ? get_sized(in, numbers, count)
					 : get_gap_column(in, numbers, count, scratch);
	corrupt_unless(next <= bound, "number of a stack");
}
