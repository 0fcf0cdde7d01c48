/*
 * parts.c
 *		A stored value in parts, which is how a fuzzer can change one.
 */
#include "parts.h"

#include "checks.h"
#include "storage/sections.h"

void
put_parts(StringInfo out, const Stored *value)
{
	appendStringInfoChar(out, (char) value->summary.format);
	append_str(out, value->summary_bytes);
	for (int kind = 0; kind < SECTION_COUNT; kind++)
	{
		append_str(out, SEPARATOR);
		append_str(out, unpack_section(value, kind));
	}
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

Str
join_parts(Str *input)
{
	size_t size = input->len;
	Str first = take_part(input);
	Section sections[SECTION_COUNT];
	StringInfo value = makeStringInfo();
	StringInfo body = makeStringInfo();

	if (first.len == size || first.len == 0)
		return exact_copy(first);
	for (int kind = 0; kind < SECTION_COUNT; kind++)
	{
		Str section = take_part(input);

		sections[kind] = (Section){body->len, section.len, section.len};
		append_str(body, section);
	}
	put_value(value, (uint8) first.data[0], 0,
			  (Str){first.data + 1, first.len - 1}, sections,
			  str_of_buffer(body));
	return exact_copy(str_of_buffer(value));
}

void
save_seed(const Stored *value, const char *form, Str bytes)
{
	FILE *file = fopen(psprintf("%s/%016llx.%s", getenv("FUZZ_SAVE_VALUES"),
								(unsigned long long) value->digest, form),
					   "wb");

	expect(file != NULL && fwrite(bytes.data, bytes.len, 1, file) == 1);
	expect(fclose(file) == 0);
}
