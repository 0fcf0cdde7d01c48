/*
 * symbols.h
 *		profile_symbols: the frames and stacks that a batch of profiles shares.
 *
 * After a version and a digest, the value is an ordinary stored profile with a
 * weight of 1 on each stack of the batch.  So its stacks are in canonical
 * order, and those of any one profile keep the order that they have in that
 * profile.  Its metadata holds the zstd dictionary with which thin values
 * compress their samples and metadata; see dictionary.h.
 *
 * Version 2 differs only in its stacks section, which has steps (steps.c). That
 * pays for a large tree.  Both versions of the same content have one digest.
 */
#ifndef PROFILE_SYMBOLS_H
#define PROFILE_SYMBOLS_H

#include "storage/pool.h"
#include "storage/stored.h"

/* A symbols value and a thin one both begin with a version and this digest. */
#define SYMBOLS_VERSION 2
#define THIN_VERSION 2
#define SYMBOLS_DIGEST_BYTES 16
#define SHARED_PREFIX_BYTES (1 + SYMBOLS_DIGEST_BYTES)

/* The digest, from at least the prefix of a symbols value, or of a thin one. */
extern Str symbols_digest(Str prefix);
extern Str thin_symbols_digest(Str prefix);

static inline bool
same_digest(Str a, Str b)
{
	return memcmp(a.data, b.data, SYMBOLS_DIGEST_BYTES) == 0;
}

/* The stored profile that follows the prefix of a symbols value. */
extern Stored *symbols_open(Str value);

/* Likewise, the header and sections of a thin one. */
extern Stored *thin_open(Str value);

typedef struct SymbolsBuilder SymbolsBuilder;

/* A builder grows in the memory context in which it is made. */
extern SymbolsBuilder *symbols_begin(void);
extern void symbols_add_symbols(SymbolsBuilder *builder, Str value);

/* Returns the stacks in the builder's pool, as a thin value lists them. */
extern StackList symbols_add_profile(SymbolsBuilder *builder,
									 const Stored *stored);

/* The pool in which the builder has its stacks. */
extern Pool *symbols_pool(const SymbolsBuilder *builder);

/*
 * Adds a row whose stacks are in that pool.  The rest is as from
 * stored_decode_rest().
 */
extern void symbols_add_stacks(SymbolsBuilder *builder, StackList list,
							   const Profile *rest);

/*
 * Appends the value, which does not depend on the order of adding.  Returns the
 * order that it gives to the builder's pool, for thin_writer_create().
 */
extern const struct CanonicalOrder *
symbols_encode(StringInfo out, const SymbolsBuilder *builder);

/* Appends the value that has this plain profile, in version 2 if with steps. */
extern void symbols_wrap(StringInfo out, const Stored *inner, bool with_steps);

/* A symbols value that is fetched only if the pool does not have it yet. */
typedef struct SymbolsSource
{
	Str digest;
	Str (*fetch)(const void *arg); /* may allocate, or may not */
	const void *arg;
} SymbolsSource;

/* What a pool caches about a symbols value. */
typedef struct PooledSymbols
{
	uint32 count;
	uint32 *nodes; /* the pool's node for each stack number */
} PooledSymbols;

extern const PooledSymbols *pool_symbols(Pool *pool,
										 const SymbolsSource *source);

/* The zstd dictionary of a symbols value.  Its tree is not read for this. */
extern Str pool_dictionary(Pool *pool, const SymbolsSource *source);

#endif
