/*
 * digest.c
 *		Stands in for PostgreSQL's SHA-256, which would bring OpenSSL along.
 */
#include "base/base.h"

#include "common/cryptohash.h"
#include "common/hashfn.h"

struct pg_cryptohash_ctx
{
	uint64 state;
};

pg_cryptohash_ctx *
pg_cryptohash_create(pg_cryptohash_type type)
{
	return palloc0(sizeof(pg_cryptohash_ctx));
}

int
pg_cryptohash_init(pg_cryptohash_ctx *ctx)
{
	return 0;
}

int
pg_cryptohash_update(pg_cryptohash_ctx *ctx, const uint8 *data, size_t len)
{
	ctx->state = hash_bytes_extended(data, (int) len, ctx->state);
	return 0;
}

int
pg_cryptohash_final(pg_cryptohash_ctx *ctx, uint8 *dest, size_t len)
{
	for (size_t i = 0; i < len; i++)
		dest[i] = (uint8) (ctx->state >> (i % sizeof(uint64) * 8));
	return 0;
}

void
pg_cryptohash_free(pg_cryptohash_ctx *ctx)
{
	pfree(ctx);
}

const char *
pg_cryptohash_error(pg_cryptohash_ctx *ctx)
{
	return "";
}
