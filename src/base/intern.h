/*
 * intern.h
 *		Hash tables that give things small numbers.
 *
 * Both kinds start zeroed and allocate on first use, in the memory context
 * that is current then, so an unused one costs nothing.  They hash with a
 * secret seed, so input cannot choose collisions, and neither can be iterated
 * in hash order, so no result depends on that seed.
 */
#ifndef PROFILE_INTERN_H
#define PROFILE_INTERN_H

#include "base/base.h"

/* Chooses the seed.  Call once, before any table is used. */
extern void intern_set_seed(uint64 seed);

/* That seed, for a table that has a hash function of its own. */
extern uint64 intern_seed(void);

/*
 * Distinct byte strings, numbered from 0 in order of arrival.  A key may be a
 * struct without padding.  The copies never move, and are aligned for uint32.
 */
typedef struct Dict
{
	VECTOR(Str) keys;
	struct dict_hash *table;
	char *free_space; /* in the newest block of copies */
	size_t free_bytes;
	size_t key_bytes; /* all keys' length */
} Dict;

#define NOT_FOUND PG_UINT32_MAX

/* The key's number.  It is new if that equals the previous keys.count. */
extern uint32 dict_add(Dict *dict, const void *key, size_t len);

/* The same for up to a few hundred keys, whose cache misses then overlap. */
extern void dict_add_batch(Dict *dict, const Str *keys, uint32 count,
						   uint32 *numbers);

/* Reserves room for about this many keys in total, to avoid rehashing. */
extern void dict_reserve(Dict *dict, uint32 count);

/* The key's number, or NOT_FOUND. */
extern uint32 dict_find(const Dict *dict, const void *key, size_t len);

/* A map from 64-bit keys to numbers. */
typedef struct IdMap
{
	struct idmap_hash *table;
} IdMap;

/*
 * Returns a pointer to the key's value, which is valid until the next call.  A
 * new key's value is NOT_FOUND.
 */
extern uint32 *idmap_slot(IdMap *map, uint64 key);

/* The key's value, or NOT_FOUND. */
extern uint32 idmap_find(const IdMap *map, uint64 key);

/* Begins to fetch the memory that a lookup of this key will read. */
extern void idmap_prefetch(const IdMap *map, uint64 key);

static inline uint64
id_pair(uint32 high, uint32 low)
{
	return (uint64) high << 32 | low;
}

#endif
