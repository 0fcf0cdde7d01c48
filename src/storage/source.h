/*
 * source.h
 *		A stored value that is a header and blocks, and is read in parts.
 */
#ifndef PROFILE_STORAGE_SOURCE_H
#define PROFILE_STORAGE_SOURCE_H

#include "storage/stored.h"

/* A stored value of which parts can be fetched, into new memory. */
typedef struct ValueSource
{
	size_t size;
	Str (*fetch)(const void *arg, size_t offset, size_t size);
	const void *arg;
} ValueSource;

extern ValueSource source_in_memory(Str bytes);

/*
 * Fetches a value at least through its header, or else whole.  It must begin
 * with this version as a uint, then a prefix of the given size, then the header
 * as a str.
 */
extern Str source_front(ValueSource source, uint64 version, size_t skipped,
						bool whole, Str *header);

/* Decompresses a block into new memory.  It may be in the front already. */
extern Str source_unpack(ValueSource source, Str front, Section place);

#endif
