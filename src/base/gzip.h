/*
 * gzip.h
 *		zlib, set up to allocate with palloc, so that an error leaks nothing.
 */
#ifndef PROFILE_GZIP_H
#define PROFILE_GZIP_H

#include "base/base.h"
#include "wire/gunzip.h"

static inline void *
zlib_alloc(void *opaque, unsigned int items, unsigned int size)
{
	return palloc((size_t) items * size);
}

static inline void
zlib_free(void *opaque, void *address)
{
	pfree(address);
}

/* Appends the data as a gzip file.  unwrap.h decompresses. */
extern void append_gzipped(StringInfo out, Str data);

#endif
