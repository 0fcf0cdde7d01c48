/*
 * intern.c
 *		Dict and IdMap, over PostgreSQL's simplehash and XXH3.
 */
#include "base/intern.h"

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

uint64
intern_seed(void)
{
	return hash_seed;
}

static pg_attribute_always_inline uint32
seeded_hash(const void *data, size_t len)
{
	return (uint32) XXH3_64bits_withSeed(data, len, hash_seed);
}

/*
 * A table that is at most half full finds most keys at the first probe, so the
 * branch is predictable.  A table with more entries than this misses the CPU's
 * cache anyway, so it uses simplehash's higher fill factor to save memory.
 */
#define MAX_SPARSE_ENTRIES (1 << 17)

#define SHOULD_GROW(table)                                                     \
	((table)->size < MAX_SPARSE_ENTRIES && (table)->members * 2 > (table)->size)

/* A small table grows faster, since rehashing costs more than unused space. */
#define NEXT_SIZE(table) ((table)->size * ((table)->size < 1024 ? 4 : 2))

/* memcmp(), for keys that are short and nearly always equal. */
static pg_attribute_always_inline bool
same_key(Str stored, Str wanted)
{
	uint64 difference = 0;
	uint64 a;
	uint64 b;

	if (wanted.len < sizeof(a) || stored.len != wanted.len)
		return str_equal(stored, wanted);
	for (size_t next = 0; next < wanted.len; next += sizeof(a))
	{
		size_t at = Min(next, wanted.len - sizeof(a));

		memcpy(&a, stored.data + at, sizeof(a));
		memcpy(&b, wanted.data + at, sizeof(b));
		difference |= a ^ b;
	}
	return difference == 0;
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
#define SH_EQUAL(table, a, b) same_key(a, b)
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

static pg_noinline uint32
add_new_key(Dict *dict, Str key, uint32 hash)
{
	uint32 id = dict->keys.count;
	DictEntry *entry;
	bool found;

	if (dict->table == NULL)
		dict->table = dict_create(CurrentMemoryContext, INITIAL_ENTRIES, NULL);
	if (SHOULD_GROW(dict->table))
		dict_grow(dict->table, NEXT_SIZE(dict->table));
	key.data = copy_key(dict, key);
	VECTOR_PUSH(dict->keys) = key;
	entry = dict_insert_hash(dict->table, key, hash, &found);
	/*
	 * Writing the whole entry is faster than setting only the id, which would
	 * reload the status that was just stored.
	 */
	*entry = (DictEntry){key, hash, id, dict_SH_IN_USE};
	return id;
}

void
dict_reserve(Dict *dict, uint32 count)
{
	uint32 size = Max(2 * count, INITIAL_ENTRIES);

	if (dict->table == NULL)
		dict->table = dict_create(CurrentMemoryContext, size, NULL);
	else if (dict->table->size < size)
		dict_grow(dict->table, size);
}

static pg_attribute_always_inline uint32
add_key(Dict *dict, Str key, uint32 hash)
{
	DictEntry *entry =
		dict->table ? dict_lookup_hash(dict->table, key, hash) : NULL;

	return entry ? entry->id : add_new_key(dict, key, hash);
}

__attribute__((flatten)) uint32
dict_add(Dict *dict, const void *key, size_t len)
{
	return add_key(dict, (Str){key, len}, seeded_hash(key, len));
}

/*
 * A lookup misses the cache twice: at the table's entry, and at the key that
 * the entry points to.  Prefetching every entry and then every key lets the
 * misses of a batch overlap.
 */
__attribute__((flatten)) void
dict_add_batch(Dict *dict, const Str *keys, uint32 count, uint32 *numbers)
{
	const dict_hash *table = dict->table;
	uint32 *hashes = numbers;

	for (uint32 i = 0; i < count; i++)
	{
		hashes[i] = seeded_hash(keys[i].data, keys[i].len);
		if (table)
			__builtin_prefetch(&table->data[hashes[i] & table->sizemask]);
	}
	for (uint32 i = 0; table && i < count; i++)
		__builtin_prefetch(table->data[hashes[i] & table->sizemask].key.data);
	for (uint32 i = 0; i < count; i++)
		numbers[i] = add_key(dict, keys[i], hashes[i]);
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

__attribute__((flatten)) uint32 *
idmap_slot(IdMap *map, uint64 key)
{
	IdMapEntry *entry;
	bool found;

	if (unlikely(map->table == NULL))
		map->table = idmap_create(CurrentMemoryContext, INITIAL_ENTRIES, NULL);
	if (unlikely(SHOULD_GROW(map->table)))
		idmap_grow(map->table, NEXT_SIZE(map->table));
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

void
idmap_prefetch(const IdMap *map, uint64 key)
{
	if (map->table)
		__builtin_prefetch(
			&map->table->data[hash_id(key) & map->table->sizemask]);
}
