/*
 * symbols.h
 *		profile_symbols: all that a batch of profiles can share.
 *
 * After a version and a digest, the value is an ordinary stored profile with a
 * weight of 1 on each stack of the batch.  So it has that encoder's canonical
 * order, in which any one profile's stacks come just as they do on their own.
 * Its metadata holds samples of text, with which zstd packs the rest of a row.
 */
#ifndef PROFILE_SYMBOLS_H
#define PROFILE_SYMBOLS_H

#include "storage/pool.h"
#include "storage/stored.h"

/* A symbols value and a thin one both begin with a version and this digest. */
#define SHARED_VERSION 1
#define SYMBOLS_DIGEST_BYTES 16
#define SHARED_PREFIX_BYTES (1 + SYMBOLS_DIGEST_BYTES)

/* The digest, from at least the prefix of a value of either type. */
extern Str symbols_digest(Str prefix);

static inline bool
same_digest(Str a, Str b)
{
	return memcmp(a.data, b.data, SYMBOLS_DIGEST_BYTES) == 0;
}

/* The stored profile that follows the prefix. */
extern Stored *open_after_prefix(Str value);

typedef struct SymbolsBuilder SymbolsBuilder;

/* A builder grows in the memory context in which it is made. */
extern SymbolsBuilder *symbols_begin(void);
extern void symbols_add_profile(SymbolsBuilder *builder, const Stored *stored);
extern void symbols_add_symbols(SymbolsBuilder *builder, Str value);

/* Appends the value, which does not depend on the order of adding. */
extern void symbols_encode(StringInfo out, const SymbolsBuilder *builder);

/* Appends the value that has this profile after its prefix. */
extern void symbols_wrap(StringInfo out, const Stored *inner);

/* Symbols that have not been fetched, since a pool may know them already. */
typedef struct SymbolsSource
{
	Str digest;
	Str (*fetch)(const void *arg); /* the value, in new memory or old */
	const void *arg;
} SymbolsSource;

/* All that a pool needs to remember of a symbols value. */
typedef struct PooledSymbols
{
	uint32 count;
	uint32 *nodes; /* the pool's, by number of the stack */
	Str dictionary;
} PooledSymbols;

extern const PooledSymbols *pool_symbols(Pool *pool,
										 const SymbolsSource *source);

#endif
