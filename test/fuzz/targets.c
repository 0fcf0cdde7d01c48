/*
 * targets.c
 *		libFuzzer's entry points.  $FUZZ_TARGET chooses what gets the input: the
 *		reader of a format by its name, "detect", "stored" for the decoder, or a
 *		target that has a file of its own.
 *
 * If $FUZZ_SAVE_VALUES names a directory, a reader's results are saved there as
 * seeds: whole, in parts (see parts.h), and in the text form.
 */
#include "targets.h"

#include "checks.h"
#include "formats/reader.h"
#include "parts.h"
#include "server.h"
#include "formats/writer.h"
#include "pg/datum/validate.h"

extern int LLVMFuzzerInitialize(int *argc, char ***argv);
extern int LLVMFuzzerTestOneInput(const uint8 *data, size_t size);

static const char *target;
static const char *seed_directory;
static FuzzTarget own_target;

typedef struct FuzzAttempt
{
	Str input;
	Stored *value;
	Profile *profile;
} FuzzAttempt;

static void
save_seeds(const Stored *value)
{
	StringInfoData parts;
	StringInfoData text;

	initStringInfo(&parts);
	put_parts(&parts, value);
	save_seed(value, "parts", str_of_buffer(&parts));
	save_seed(value, "value", value->bytes);
	initStringInfo(&text);
	if (write_sentry(&text, stored_decode(value), MAX_INPUT_BYTES))
		save_seed(value, "json", str_of_buffer(&text));
}

static void
open_step(void *arg)
{
	FuzzAttempt *attempt = arg;

	attempt->value = stored_open(attempt->input, attempt->input.len);
}

/* All of stored_receive() but the digest, which no fuzzer would get right. */
static void
validate_step(void *arg)
{
	FuzzAttempt *attempt = arg;

	attempt->profile = stored_validate(attempt->value);
}

void
offer_target(const char *name, FuzzTarget run)
{
	const char *wanted = getenv("FUZZ_TARGET");

	if (wanted != NULL && strcmp(wanted, name) == 0)
		own_target = run;
}

static void
read_step(void *arg)
{
	FuzzAttempt *attempt = arg;

	attempt->profile = read_any_format(
		attempt->input, strcmp(target, "detect") == 0 ? NULL : target);
}

int
LLVMFuzzerInitialize(int *argc, char ***argv)
{
	target = getenv("FUZZ_TARGET");
	seed_directory = getenv("FUZZ_SAVE_VALUES");
	expect(target != NULL);
	expect(own_target != NULL || strcmp(target, "detect") == 0 ||
		   strcmp(target, "stored") == 0 ||
		   format_named(str_of(target)) != FORMAT_UNKNOWN);
	return 0;
}

int
LLVMFuzzerTestOneInput(const uint8 *data, size_t size)
{
	FuzzAttempt attempt = {{(const char *) data, size}};
	Stored *value;

	server_reset();
	if (own_target != NULL)
		own_target(attempt.input);
	else if (strcmp(target, "stored") != 0)
		may_refuse(read_step, &attempt);
	else
	{
		attempt.input = join_parts(&attempt.input);
		if (may_refuse(open_step, &attempt) &&
			!may_refuse(validate_step, &attempt))
			check_uses(attempt.value, true);
	}

	value = attempt.profile ? check_storing(attempt.profile) : NULL;
	if (value != NULL && seed_directory != NULL)
		save_seeds(value);
	if (value != NULL)
		check_uses(value, false);
	return 0;
}
