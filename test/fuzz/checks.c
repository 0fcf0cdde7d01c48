/*
 * checks.c
 *		Checks that no profile is lost or changed by being stored or dumped.
 */
#include "checks.h"

#include "formats/reader.h"
#include "formats/writer.h"
#include "pg/datum/validate.h"
#include "server.h"

void
broken(const char *promise, const char *file, int line)
{
	fprintf(stderr, "%s:%d: does not hold: %s\nlast error: %s\n", file, line,
			promise, server_message());
	abort();
}

/* What Assert() calls.  Its other arguments differ between versions. */
void
ExceptionalCondition(const char *conditionName,
#if PG_VERSION_NUM < 160000
					 const char *errorType,
#endif
					 const char *fileName, int lineNumber)
{
	broken(conditionName, fileName, lineNumber);
}

Str
exact_copy(Str s)
{
	char *copy = palloc(s.len);

	if (s.len > 0)
		memcpy(copy, s.data, s.len);
	return (Str){copy, s.len};
}

bool
may_refuse(void (*step)(void *arg), void *arg)
{
	int sqlstate = server_try(step, arg);

	expect(sqlstate != ERRCODE_INTERNAL_ERROR);
	return sqlstate == 0;
}

Stored *
store(const Profile *p)
{
	StringInfoData bytes;

	initStringInfo(&bytes);
	stored_encode(&bytes, p);
	return stored_open(exact_copy(str_of_buffer(&bytes)), bytes.len);
}

typedef struct Storing
{
	const Profile *profile;
	Stored *value;
} Storing;

static void
store_step(void *arg)
{
	Storing *storing = arg;

	storing->value = store(storing->profile);
}

static void
binary_form_step(void *arg)
{
	const Stored *value = arg;
	StringInfoData received;

	initStringInfo(&received);
	stored_receive(&received, value->bytes);
	expect(str_equal(str_of_buffer(&received), value->bytes));
}

static void
text_form_step(void *arg)
{
	const Stored *value = arg;
	StringInfoData text;

	initStringInfo(&text);
	if (write_sentry(&text, stored_decode(value), MAX_INPUT_BYTES))
	{
		Str json = exact_copy(str_of_buffer(&text));

		expect(stored_compare(store(read_sentry(json)), value) == 0);
		expect(stored_compare(store(read_any_format(json, NULL)), value) == 0);
	}
}

Stored *
check_storing(const Profile *p)
{
	Storing storing = {p};
	int sqlstate = server_try(store_step, &storing);

	if (sqlstate == ERRCODE_PROGRAM_LIMIT_EXCEEDED)
		return NULL;
	expect(sqlstate == 0);
	expect(server_try(binary_form_step, storing.value) == 0);
	expect(server_try(text_form_step, storing.value) == 0);
	return storing.value;
}
