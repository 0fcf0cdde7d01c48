/*
 * shared.c
 *		profile_symbols_agg(), profile_shrink() and profile_expand().
 */
#include "shared.h"

#include "checks.h"
#include "pg/datum/validate.h"

Str
symbols_of(const Stored *plain)
{
	SymbolsBuilder *builder = symbols_begin();
	StringInfo out = makeStringInfo();

	symbols_add_profile(builder, plain);
	symbols_encode(out, builder);
	return exact_copy(str_of_buffer(out));
}

static Str
fetch(const void *symbols)
{
	return *(const Str *) symbols;
}

SymbolsSource
source_of(Str symbols)
{
	Str *lasting = new_array(Str, 1);

	*lasting = symbols;
	return (SymbolsSource){symbols_digest(symbols), fetch, lasting};
}

Str
shrink(const Stored *plain, Str symbols)
{
	SymbolsSource source = source_of(symbols);
	StringInfo out = makeStringInfo();

	thin_encode(out, plain, &source, pool_create(true));
	return exact_copy(str_of_buffer(out));
}

/* The digests are not compared, so any thin value is as if forged to match. */
Value *
expand(Str thin, Str symbols)
{
	return value_of_thin(thin, source_of(symbols), pool_create(true));
}

Str
sealed_symbols(Str inner)
{
	StringInfo encoded = makeStringInfo();
	StringInfo out = makeStringInfo();

	stored_encode(encoded, stored_validate(stored_open(inner, inner.len)));
	symbols_wrap(out, stored_open(str_of_buffer(encoded), encoded->len),
				 encoded->len % 2); /* either version, however small */
	return exact_copy(str_of_buffer(out));
}

Str
after_any_prefix(Str bytes, char version)
{
	const char prefix[SHARED_PREFIX_BYTES] = {version};
	StringInfo out = makeStringInfo();

	append_str(out, (Str){prefix, sizeof(prefix)});
	append_str(out, bytes);
	return exact_copy(str_of_buffer(out));
}
