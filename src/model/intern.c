/*
 * intern.c
 *		Dict and IdMap, over PostgreSQL's simplehash and XXH3.
 */
#include "model/intern.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define INITIAL_ENTRIES 8
#define MIN_BLOCK_BYTES 256
#define MAX_BLOCK_BYTES ((size_t) MEGABYTE)

static uint64 hash_seed;

void
intern_set_seed(uint64 seed)
{
	hash_seed = seed;
}

static inline uint32
seeded_hash(const void *data, size_t len)
{
	return (uint32) XXH3_64bits_withSeed(data, len, hash_seed);
}

typedef struct DictEntry
{
	Str key;
	uint32 hash;
	uint32 id : 30;
	uint32 status : 2;
} DictEntry;

#define SH_PREFIX dict
#define SH_ELEMENT_TYPE DictEntry
#define SH_KEY_TYPE Str
#define SH_KEY key
#define SH_HASH_KEY(table, key) seeded_hash((key).data, (key).len)
#define SH_EQUAL(table, a, b) str_equal(a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* Blocks grow with the table, so that a small one stays small. */
static const char *
copy_key(Dict *dict, Str key)
{
	size_t size = INTALIGN(Max(key.len, 1));
	char *copy;

	dict->key_bytes += key.len;
	if (size > dict->free_bytes)
	{
		size_t block = Max(dict->key_bytes, MIN_BLOCK_BYTES);

		dict->free_bytes = Max(Min(block, MAX_BLOCK_BYTES), size);
		dict->free_space =
			MemoryContextAllocHuge(dict->table->ctx, dict->free_bytes);
	}
	copy = dict->free_space;
	dict->free_space += size;
	dict->free_bytes -= size;
	if (key.len > 0)
		memcpy(copy, key.data, key.len);
	return copy;
}

uint32
dict_add(Dict *dict, const void *key, size_t len)
{
	Str wanted = {key, len};
	DictEntry *entry;
	bool found;

	if (unlikely(dict->table == NULL))
		dict->table = dict_create(CurrentMemoryContext, INITIAL_ENTRIES, NULL);
	entry = dict_insert(dict->table, wanted, &found);
	if (!found)
	{
		entry->key.data = copy_key(dict, wanted);
		entry->id = dict->keys.count;
		VECTOR_PUSH(dict->keys) = entry->key;
	}
	return entry->id;
}

uint32
dict_find(const Dict *dict, const void *key, size_t len)
{
	DictEntry *entry =
		dict->table ? dict_lookup(dict->table, (Str){key, len}) : NULL;

	return entry ? entry->id : NOT_FOUND;
}

typedef struct IdMapEntry
{
	uint64 key;
	uint32 value;
	char status;
} IdMapEntry;

static inline uint32
hash_id(uint64 key)
{
	return seeded_hash(&key, sizeof(key));
}

#define SH_PREFIX idmap
#define SH_ELEMENT_TYPE IdMapEntry
#define SH_KEY_TYPE uint64
#define SH_KEY key
#define SH_HASH_KEY(table, key) hash_id(key)
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

uint32 *
idmap_slot(IdMap *map, uint64 key)
{
	IdMapEntry *entry;
	bool found;

	if (unlikely(map->table == NULL))
		map->table = idmap_create(CurrentMemoryContext, INITIAL_ENTRIES, NULL);
	entry = idmap_insert(map->table, key, &found);
	if (!found)
		entry->value = NOT_FOUND;
	return &entry->value;
}

uint32
idmap_find(const IdMap *map, uint64 key)
{
	IdMapEntry *entry = map->table ? idmap_lookup(map->table, key) : NULL;

	return entry ? entry->value : NOT_FOUND;
}
