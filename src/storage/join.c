/*
 * join.c
 *		Concatenates stored values, to the same result in any order or grouping.
 */
#include "storage/join.h"

#include "utils/memutils.h"

#include "base/scratch.h"
#include "model/concat.h"
#include "storage/ties.h"

#define DIGEST_DIGITS 16
#define MAX_COPY_DIGITS 9

/* A placeholder for a digest that is not known yet. */
#define BLANK_DIGEST "0000000000000000"

/* How many copies of a recording there are. */
typedef struct Copies
{
	uint64 before; /* in the parts before the last that had any */
	uint64 total;
	uint32 last_part;
} Copies;

typedef struct Census
{
	Dict digests;
	VECTOR(Copies) copies; /* by digest */
} Census;

/*
 * Converts the number of a copy within one part to its number in the whole
 * concatenation.
 */
static uint64
count_copy(Census *census, const char *digest, uint32 part, uint64 number)
{
	uint32 id = dict_add(&census->digests, digest, DIGEST_DIGITS);
	Copies *copies;

	if (id == census->copies.count)
		VECTOR_PUSH(census->copies) = (Copies){0};
	copies = &census->copies.items[id];
	if (copies->last_part != part)
	{
		copies->last_part = part;
		copies->before = copies->total;
	}
	copies->total = Max(copies->total, copies->before + number + 1);
	return copies->before + number;
}

/* Parses a scope of the form "DIGEST-NUMBER" or "DIGEST-NUMBER/OWN_SCOPE". */
static bool
split_scope(const char *scope, uint64 *number, const char **rest)
{
	const char *digits = scope + DIGEST_DIGITS + 1;
	size_t length;

	if (strspn(scope, "0123456789abcdef") != DIGEST_DIGITS ||
		scope[DIGEST_DIGITS] != '-')
		return false;
	length = strspn(digits, "0123456789");
	*number = strtoul(digits, NULL, 10);
	*rest = digits + length;
	return length > 0 && length <= MAX_COPY_DIGITS &&
		   (**rest == '\0' || **rest == '/');
}

/*
 * The census allocates in the given context, and the part in the current one.
 */
static void
renumber_copies(Census *census, MemoryContext context, Profile *p, uint32 part)
{
	for (uint32 t = 1; t < p->threads.count; t++)
	{
		Str old = string_at(p, p->threads.items[t].scope);
		char *scope = pnstrdup(old.data ? old.data : "", old.len);
		const char *rest;
		uint64 number;

		CHECK_FOR_INTERRUPTS();
		if (split_scope(scope, &number, &rest))
		{
			MemoryContext current = MemoryContextSwitchTo(context);

			number = count_copy(census, scope, part, number);
			MemoryContextSwitchTo(current);
			p->threads.items[t].scope = profile_name(
				p, str_of(psprintf("%.*s-" UINT64_FORMAT "%s", DIGEST_DIGITS,
								   scope, number, rest)));
		}
		pfree(scope);
	}
}

static int
compare_parts(uint32 a, uint32 b, const void *arg)
{
	const Stored *parts = arg;

	return stored_compare(&parts[a], &parts[b]);
}

Profile *
stored_join(const Stored *parts, uint32 count)
{
	uint32 *order = sorted_ids(count, compare_parts, parts);
	uint32 *ends = new_array(uint32, count);
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "profile part", ALLOCSET_DEFAULT_SIZES);
	Concat *concat = concat_begin();
	Census census = {0};
	Profile *whole;

	for (uint32 i = 0; i < count; i++)
	{
		const Stored *stored = &parts[order[i]];
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		Profile *part = stored_decode(stored);
		char scope[64];

		if (part->extent.profiles > 1)
			renumber_copies(&census, caller, part, i);
		MemoryContextSwitchTo(caller);

		snprintf(scope, sizeof(scope), "%016llx",
				 (unsigned long long) stored->digest);
		snprintf(scope + DIGEST_DIGITS, sizeof(scope) - DIGEST_DIGITS,
				 "-" UINT64_FORMAT, count_copy(&census, scope, i, 0));
		concat_add(concat, part, str_of(scope));
		ends[i] = (i > 0 ? ends[i - 1] : 0) + part->samples.count;
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(scratch);
	whole = concat_finish(concat);
	settle_ties(whole, ends);
	return whole;
}

Str
provisional_scope(uint32 origin)
{
	return str_of(psprintf(BLANK_DIGEST "-0/%u", origin));
}

static uint64
digest_of(const Profile *p)
{
	MemoryContext caller = begin_scratch("profile digest");
	StringInfo bytes = makeStringInfo();
	uint64 digest;

	stored_encode(bytes, p);
	digest = stored_open(str_of_buffer(bytes), bytes->len)->digest;
	end_scratch(caller);
	return digest;
}

void
settle_scopes(Profile *whole)
{
	uint64 digest = 0;

	for (uint32 t = 1; t < whole->threads.count; t++)
	{
		Str old = string_at(whole, whole->threads.items[t].scope);
		char *scope;

		CHECK_FOR_INTERRUPTS();
		if (!str_starts_with(old, STR(BLANK_DIGEST "-0/")))
			continue;
		if (digest == 0)
			digest = digest_of(whole);
		scope =
			psprintf("%016llx%.*s", (unsigned long long) digest,
					 (int) old.len - DIGEST_DIGITS, old.data + DIGEST_DIGITS);
		whole->threads.items[t].scope = profile_name(whole, str_of(scope));
		pfree(scope);
	}
}
