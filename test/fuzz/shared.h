/*
 * shared.h
 *		profile_symbols_agg(), profile_shrink() and profile_expand().
 */
#ifndef PROFILE_FUZZ_SHARED_H
#define PROFILE_FUZZ_SHARED_H

#include "storage/value.h"

extern Str symbols_of(const Stored *plain);
extern Str shrink(const Stored *plain, Str symbols);
extern Value *expand(Str thin, Str symbols);

#endif
