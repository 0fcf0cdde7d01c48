/*
 * hash.c
 *		SHA-256, for the values that a cache recognizes by their digest alone.
 */
#include "storage/hash.h"

#include "common/sha2.h"
#include "port/pg_bswap.h"

static void
check_hashing(pg_cryptohash_ctx *hash, int status)
{
	if (status < 0)
		elog(ERROR, "could not compute a digest: %s",
			 pg_cryptohash_error(hash));
}

pg_cryptohash_ctx *
hash_begin(void)
{
	pg_cryptohash_ctx *hash = pg_cryptohash_create(PG_SHA256);

	check_hashing(hash, pg_cryptohash_init(hash));
	return hash;
}

void
hash_part(pg_cryptohash_ctx *hash, Str part)
{
	uint32 size = pg_hton32(part.len);

	check_hashing(hash,
				  pg_cryptohash_update(hash, (uint8 *) &size, sizeof(size)));
	check_hashing(
		hash, pg_cryptohash_update(hash, (const uint8 *) part.data, part.len));
}

void
hash_end(pg_cryptohash_ctx *hash, char *digest, size_t size)
{
	uint8 whole[PG_SHA256_DIGEST_LENGTH];

	check_hashing(hash, pg_cryptohash_final(hash, whole, sizeof(whole)));
	pg_cryptohash_free(hash);
	memcpy(digest, whole, size);
}
