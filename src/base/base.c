/*
 * base.c
 *		Byte strings, arrays, and the errors for bad input.
 */
#include "base/base.h"

#include <sys/mman.h>

#include "mb/pg_wchar.h"

#define MESSAGE_QUOTE_BYTES 100

#define HUGE_PAGE_BYTES ((size_t) (2 * MEGABYTE))

/* The number of bytes to process between two checks for interrupts. */
#define STEP_BYTES ((size_t) (16 * MEGABYTE))

/*
 * Whether a name is all ASCII, without a zero byte.  PostgreSQL's check takes
 * the last 15 bytes or so one by one, which is slow for short strings.
 */
static inline bool
is_ascii_name(Str s)
{
	const uint64 ones = UINT64CONST(0x0101010101010101);
	uint64 high_bits = 0;
	uint64 word;

	if (s.len > MAX_NAME_BYTES)
		return false;
	for (size_t next = 0; next < s.len && s.len < sizeof(word); next++)
		high_bits |= (uint8) s.data[next] | ((uint8) s.data[next] - 1U);
	for (size_t next = 0; next < s.len && s.len >= sizeof(word);
		 next += sizeof(word))
	{
		memcpy(&word, s.data + Min(next, s.len - sizeof(word)), sizeof(word));
		high_bits |= word | (word - ones);
	}
	return (high_bits & (ones * HIGHBIT)) == 0;
}

size_t
str_valid_length(Str s)
{
	size_t done = is_ascii_name(s) ? s.len : 0;

	/* A character that is split at the end of a step is read in the next. */
	while (done < s.len)
	{
		int valid = pg_encoding_verifymbstr(
			PG_UTF8, s.data + done, (int) Min(s.len - done, STEP_BYTES));

		if (valid == 0)
			break;
		done += valid;
		CHECK_FOR_INTERRUPTS();
	}
	return done;
}

Str
copy_str(Str s)
{
	return s.data ? (Str){memcpy(palloc(s.len), s.data, s.len), s.len} : NO_STR;
}

char *
str_for_message(Str s)
{
	StringInfoData out;

	initStringInfo(&out);
	for (size_t i = 0; i < Min(s.len, MESSAGE_QUOTE_BYTES); i++)
	{
		unsigned char c = s.data[i];

		appendStringInfo(&out, c >= ' ' && c <= '~' ? "%c" : "\\x%02x", c);
	}
	if (s.len > MESSAGE_QUOTE_BYTES)
		appendStringInfoString(&out, "...");
	return out.data;
}

void
set_to_zero(void *memory, size_t size)
{
	for (size_t done = 0; done < size; done += STEP_BYTES)
	{
		if (done > 0)
			CHECK_FOR_INTERRUPTS();
		memset((char *) memory + done, 0, Min(size - done, STEP_BYTES));
	}
}

/*
 * A large block is fresh from the kernel, and faulting it in by small pages
 * takes longer than most passes over it.  So huge pages are asked for.
 */
void *
new_raw(size_t size)
{
	char *memory = palloc_extended(size, MCXT_ALLOC_HUGE);

#ifdef MADV_HUGEPAGE
	if (unlikely(size >= 2 * HUGE_PAGE_BYTES))
	{
		size_t skipped = -(uintptr_t) memory % HUGE_PAGE_BYTES;

		(void) madvise(memory + skipped,
					   TYPEALIGN_DOWN(HUGE_PAGE_BYTES, size - skipped),
					   MADV_HUGEPAGE);
	}
#endif
	return memory;
}

void *
new_zeroed(size_t size)
{
	void *memory = new_raw(size);

	set_to_zero(memory, size);
	return memory;
}

void *
grow_array(void *items, size_t item_size, size_t count, size_t new_count)
{
	CHECK_FOR_INTERRUPTS();
	if (items == NULL)
		return new_zeroed(new_count * item_size);
	items = repalloc_huge(items, new_count * item_size);
	set_to_zero((char *) items + count * item_size,
				(new_count - count) * item_size);
	return items;
}

void *
vector_grow(void *items, uint32 *capacity, size_t item_size)
{
	if (items == NULL)
	{
		*capacity = 8;
		return palloc(*capacity * item_size);
	}
	check_limit(*capacity, PG_INT32_MAX, "length of an array");
	expect_memory(*capacity * item_size);
	*capacity *= 2;
	return repalloc_huge(items, *capacity * item_size);
}

typedef struct IdOrder
{
	IdComparator compare;
	const void *arg;
} IdOrder;

#define ST_SORT quicksort_ids
#define ST_ELEMENT_TYPE uint32
#define ST_COMPARE(a, b, order) (order)->compare(*(a), *(b), (order)->arg)
#define ST_COMPARE_ARG_TYPE IdOrder
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

void
sort_ids(uint32 *ids, size_t count, IdComparator compare, const void *arg)
{
	IdOrder order = {compare, arg};

	/* An empty vector has no array. */
	if (count > 1)
		quicksort_ids(ids, count, &order);
}

uint32 *
sorted_ids(uint32 count, IdComparator compare, const void *arg)
{
	uint32 *ids = new_array(uint32, count);

	for (uint32 i = 0; i < count; i++)
		ids[i] = i;
	sort_ids(ids, count, compare, arg);
	return ids;
}

void
input_error(int sqlstate, const char *format, const char *place,
			const char *cause, ...)
{
	char text[512];
	va_list args;

	va_start(args, cause);
	vsnprintf(text, sizeof(text), cause, args);
	va_end(args);
	ereport(ERROR, errcode(sqlstate),
			errmsg("invalid %s input at %s: %s", format, place, text));
}

void
unknown_option(const char *option, Str value, const char *valid)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unknown %s \"%s\"", option, str_for_message(value)),
			errhint("Valid values are %s.", valid));
}
