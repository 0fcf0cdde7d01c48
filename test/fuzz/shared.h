/*
 * shared.h
 *		profile_symbols_agg(), profile_shrink() and profile_expand().
 */
#ifndef PROFILE_FUZZ_SHARED_H
#define PROFILE_FUZZ_SHARED_H

#include "storage/value.h"

extern Str symbols_of(const Stored *plain);
extern SymbolsSource source_of(Str symbols);
extern Str shrink(const Stored *plain, Str symbols);
extern Value *expand(Str thin, Str symbols);

/* The symbols that hold this profile, with both digests made right. */
extern Str sealed_symbols(Str inner);

/* These bytes, after a version and a digest of zeros. */
extern Str after_any_prefix(Str bytes, char version);

/* uses.c: check_uses(), for a thin value and what it is flattened to. */
extern void check_thin_uses(const Value *thin, const Stored *plain);

#endif
