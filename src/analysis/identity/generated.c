/*
 * generated.c
 *		Names that a compiler or a minifier makes up by counting.
 */
#include "analysis/identity/generated.h"

#include "base/slices.h"

#define LONGEST_MINIFIED 2

/*
 * What comes before a counter: in Go's main.func2, main.func2.1 and
 * main.gowrap1, the JVM's lambda$run$3 and Cart$1, Rust's {closure#1}, C#'s
 * <Main>b__2_0 and <Run>d__4, and C++'s {lambda()#2} and $_0.
 */
static const char counter_marks[] = ".func .gowrap .deferwrap . $ # __ $_ ";

/* One more counter, as a digit of 16 bits. */
static uint64
append_counter(uint64 number, Str digits)
{
	uint16 counter = 0;

	for (size_t i = 0; i < digits.len; i++)
		counter = counter * 10 + (digits.data[i] - '0');
	return (number << 16) + counter + 1;
}

bool
parse_generated_name(Str name, Str file, GeneratedName *result)
{
	StringInfoData stem;

	*result = (GeneratedName){STR("")};
	if (name.len <= LONGEST_MINIFIED)
		return any_word(file, str_ends_with, ".js .mjs .cjs ");
	if (slice_before(name, DIGITS).len == name.len)
		return false;

	initStringInfo(&stem);
	while (name.len > 0)
	{
		Str text = slice_before(name, DIGITS);
		Str digits = slice_while(slice_from(name, text.len), DIGITS);
		bool continues = result->number > 0 && str_equal(text, STR("_"));

		append_str(&stem, text);
		if (digits.len > 0 &&
			(continues || any_word(text, str_ends_with, counter_marks)))
			result->number = append_counter(result->number, digits);
		else
			append_str(&stem, digits);
		name = slice_from(name, text.len + digits.len);
	}
	result->stem = str_of_buffer(&stem);
	return result->number > 0;
}
