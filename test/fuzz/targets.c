/*
 * targets.c
 *		libFuzzer's entry points.  $FUZZ_TARGET chooses what gets the input: the
 *		reader of a format by its name, "detect", "stored" for the decoder, or a
 *		target that has a file of its own.
 *
 * Changing compressed bytes, or a section without its size in the header, gets
 * no further than the first check.  So input for the decoder may also be a
 * value in parts: its summary and its unpacked sections, between separators.
 * If $FUZZ_SAVE_VALUES names a directory, a reader's results are saved there as
 * seeds, in both these forms and in the text form.
 */
#include "targets.h"

#include "checks.h"
#include "formats/reader.h"
#include "server.h"
#include "storage/sections.h"
#include "formats/writer.h"
#include "pg/validate.h"

#define SEPARATOR STR("\xfe|\xfe|")

/* What precedes the summary, and ends with the header's size. */
#define FIXED_BYTES 14

extern int LLVMFuzzerInitialize(int *argc, char ***argv);
extern int LLVMFuzzerTestOneInput(const uint8 *data, size_t size);

static const char *target;
static const char *seed_directory;
static FuzzTarget own_target;

typedef struct Attempt
{
	Str input;
	Stored *value;
	Profile *profile;
} Attempt;

static void
save_seed(const Stored *value, const char *form, Str bytes)
{
	FILE *file = fopen(psprintf("%s/%016llx.%s", seed_directory,
								(unsigned long long) value->digest, form),
					   "wb");

	expect(file != NULL && fwrite(bytes.data, bytes.len, 1, file) == 1);
	expect(fclose(file) == 0);
}

static void
save_seeds(const Stored *value)
{
	StringInfoData parts;
	StringInfoData text;

	initStringInfo(&parts);
	appendStringInfoChar(&parts, (char) value->summary.format);
	append_str(&parts, value->summary_bytes);
	for (int kind = 0; kind < SECTION_COUNT; kind++)
	{
		append_str(&parts, SEPARATOR);
		append_str(&parts, unpack_section(value, kind));
	}
	save_seed(value, "parts", str_of_buffer(&parts));
	save_seed(value, "value", value->bytes);
	initStringInfo(&text);
	if (write_sentry(&text, stored_decode(value), MAX_INPUT_BYTES))
		save_seed(value, "json", str_of_buffer(&text));
}

/* Moves past the next part, and past its separator if it has one. */
static Str
take_part(Str *rest)
{
	const char *end =
		memmem(rest->data, rest->len, SEPARATOR.data, SEPARATOR.len);
	Str part = {rest->data, end ? end - rest->data : rest->len};
	size_t taken = part.len + (end ? SEPARATOR.len : 0);

	*rest = (Str){rest->data + taken, rest->len - taken};
	return part;
}

/* Input that is not in parts is a value already. */
static Str
join_parts(Str input)
{
	Str rest = input;
	Str first = take_part(&rest);
	StringInfoData value;
	StringInfoData body;

	if (first.len == input.len || first.len == 0)
		return input;
	initStringInfo(&value);
	initStringInfo(&body);
	appendStringInfoSpaces(&value, FIXED_BYTES);
	value.data[0] = STORED_VERSION;
	value.data[1] = first.data[0];
	append_str(&value, (Str){first.data + 1, first.len - 1});
	for (int kind = 0; kind < SECTION_COUNT; kind++)
	{
		Str section = take_part(&rest);

		if (section.len == 0)
			continue;
		put_uint(&value, kind);
		put_uint(&value, section.len);
		put_uint(&value, section.len);
		append_str(&body, section);
	}
	for (int i = 0; i < 4; i++)
		value.data[FIXED_BYTES - 4 + i] = (char) (value.len >> (8 * i));
	append_str(&value, str_of_buffer(&body));
	return exact_copy(str_of_buffer(&value));
}

static void
open_step(void *arg)
{
	Attempt *attempt = arg;

	attempt->value = stored_open(attempt->input, attempt->input.len);
}

/* All of stored_receive() but the digest, which no fuzzer would get right. */
static void
validate_step(void *arg)
{
	Attempt *attempt = arg;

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
	Attempt *attempt = arg;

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
	Attempt attempt = {{(const char *) data, size}};
	Stored *value;

	server_reset();
	if (own_target != NULL)
		own_target(attempt.input);
	else if (strcmp(target, "stored") != 0)
		may_refuse(read_step, &attempt);
	else
	{
		attempt.input = join_parts(attempt.input);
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
