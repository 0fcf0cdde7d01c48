/*
 * parts.h
 *		A stored value in parts, which is how a fuzzer can change one.
 *
 * Changing compressed bytes, or a section without its size in the header, gets
 * no further than the first check.  So input may also be a value's source and
 * summary, and then each of its unpacked sections after a separator.
 */
#ifndef FUZZ_PARTS_H
#define FUZZ_PARTS_H

#include "storage/stored.h"

#define SEPARATOR STR("\xfe|\xfe|")

extern void put_parts(StringInfo out, const Stored *value);

/*
 * The value at the front of the input, which moves past it.  Its digest is 0.
 * Input that is not in parts is a value already.
 */
extern Str join_parts(Str *input);

/* Saves a seed for this value in $FUZZ_SAVE_VALUES. */
extern void save_seed(const Stored *value, const char *form, Str bytes);

#endif
