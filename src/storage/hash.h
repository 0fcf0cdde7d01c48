/*
 * hash.h
 *		SHA-256, for the values that a cache recognizes by their digest alone.
 */
#ifndef PROFILE_STORAGE_HASH_H
#define PROFILE_STORAGE_HASH_H

#include "base/base.h"

#include "common/cryptohash.h"

extern pg_cryptohash_ctx *hash_begin(void);

/* Adds the part's size as four bytes, big-endian, and then the part. */
extern void hash_part(pg_cryptohash_ctx *hash, Str part);

/* Writes this many leading bytes of the digest, and frees the context. */
extern void hash_end(pg_cryptohash_ctx *hash, char *digest, size_t size);

#endif
