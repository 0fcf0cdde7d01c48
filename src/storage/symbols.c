/*
 * symbols.c
 *		profile_symbols: building a value, and reading one into a pool.
 */
#include "storage/symbols.h"

#include "common/cryptohash.h"
#include "common/sha2.h"
#include "port/pg_bswap.h"

#include "model/timeline.h"
#include "storage/dictionary.h"
#include "storage/sections.h"

struct SymbolsBuilder
{
	Pool *pool; /* its one metric marks the nodes that are stacks */
	Dictionary dictionary;
};

static inline Str
digest_after_version(Str prefix, uint8 newest)
{
	corrupt_unless(prefix.len >= SHARED_PREFIX_BYTES, "size");
	if (unlikely(prefix.data[0] == 0 || (uint8) prefix.data[0] > newest))
		from_newer_version("format version", (uint8) prefix.data[0]);
	return (Str){prefix.data + 1, SYMBOLS_DIGEST_BYTES};
}

Str
symbols_digest(Str prefix)
{
	return digest_after_version(prefix, SYMBOLS_VERSION);
}

Str
thin_symbols_digest(Str prefix)
{
	return digest_after_version(prefix, THIN_VERSION);
}

Stored *
open_after_prefix(Str value)
{
	Str digest =
		digest_after_version(value, Max(SYMBOLS_VERSION, THIN_VERSION));
	Str rest = {digest.data + digest.len, value.len - SHARED_PREFIX_BYTES};

	return stored_open(rest, rest.len);
}

SymbolsBuilder *
symbols_begin(void)
{
	SymbolsBuilder *builder = new_array(SymbolsBuilder, 1);
	MemoryContext caller;

	builder->pool = pool_create(true);
	caller = pool_enter(builder->pool);
	profile_metric(builder->pool->symbols, STR("stacks"), COUNT);
	pool_leave(builder->pool, caller);
	return builder;
}

static void
mark_stacks(SymbolsBuilder *builder, const uint32 *nodes, uint32 count)
{
	Profile *p = builder->pool->symbols;

	for (uint32 i = 0; i < count; i++)
	{
		if (p->metrics.items[0].stack_weights[nodes[i]] == 0)
			profile_weigh_stack(p, nodes[i], 0, 1);
	}
}

static void
add_sample(SymbolsBuilder *builder, Str sample)
{
	MemoryContext caller = pool_enter(builder->pool);

	dictionary_add(&builder->dictionary, sample);
	pool_leave(builder->pool, caller);
}

void
symbols_add_profile(SymbolsBuilder *builder, const Stored *stored)
{
	StackList list = stored_pool_stacks(stored, builder->pool);
	Profile *rest = stored_decode_rest(stored, list.weights, true);

	/* A trace link may point to any node, so a thin value lists them all. */
	mark_stacks(builder, list.nodes,
				list.count + (rest->links.count > 0 ? list.link_nodes : 0));
	add_sample(builder, dictionary_sample(rest));
}

void
symbols_add_symbols(SymbolsBuilder *builder, Str value)
{
	Stored *inner = open_after_prefix(value);
	StackList list = stored_pool_stacks(inner, builder->pool);
	Dictionary other = dictionary_read(stored_meta(inner));

	mark_stacks(builder, list.nodes, list.count);
	for (int i = 0; i < other.count; i++)
		add_sample(builder, other.samples[i]);
}

void
symbols_encode(StringInfo out, const SymbolsBuilder *builder)
{
	StringInfo inner = makeStringInfo();

	put_profile(inner, canonical_order(builder->pool->symbols),
				dictionary_write(&builder->dictionary));
	symbols_wrap(out, stored_open(str_of_buffer(inner), inner->len));
}

static void
check_hashing(pg_cryptohash_ctx *hash, int status)
{
	if (status < 0)
		elog(ERROR, "could not compute the digest of symbols: %s",
			 pg_cryptohash_error(hash));
}

static void
hash_part(pg_cryptohash_ctx *hash, Str part)
{
	uint32 size = pg_hton32(part.len);

	check_hashing(hash,
				  pg_cryptohash_update(hash, (uint8 *) &size, sizeof(size)));
	check_hashing(
		hash, pg_cryptohash_update(hash, (const uint8 *) part.data, part.len));
}

/*
 * A pool recognizes a symbols value by its digest alone, and so does a thin
 * value.  So the digest must be cryptographic: nobody can make a collision.
 */
void
symbols_wrap(StringInfo out, const Stored *inner)
{
	pg_cryptohash_ctx *hash = pg_cryptohash_create(PG_SHA256);
	uint8 digest[PG_SHA256_DIGEST_LENGTH];
	Section sections[SECTION_COUNT];
	StringInfo body = makeStringInfo();

	check_hashing(hash, pg_cryptohash_init(hash));
	hash_part(hash, inner->summary_bytes);
	for (int kind = 0; kind < SECTION_COUNT; kind++)
	{
		Str section = unpack_section(inner, kind);

		hash_part(hash, section);
		sections[kind] = pack_section_tightly(body, section);
		str_free(section);
	}
	check_hashing(hash, pg_cryptohash_final(hash, digest, sizeof(digest)));
	pg_cryptohash_free(hash);

	appendStringInfoChar(out, SYMBOLS_VERSION);
	append_str(out, (Str){(char *) digest, SYMBOLS_DIGEST_BYTES});
	put_value(out, inner->summary.format, inner->digest, inner->summary_bytes,
			  sections, str_of_buffer(body));
	pfree(body->data);
}

static pg_noinline PooledSymbols *
pool_new_symbols(Pool *pool, const SymbolsSource *source)
{
	Str value = source->fetch(source->arg);
	Stored *inner = open_after_prefix(value);
	Dictionary dictionary = dictionary_read(stored_meta(inner));
	Str text = dictionary_text(&dictionary);
	MemoryContext caller;
	PooledSymbols *pooled;
	StoredStacks stacks;

	corrupt_unless(same_digest(symbols_digest(value), source->digest),
				   "digest");
	caller = pool_enter(pool);
	stacks = get_frames_and_stacks(inner, pool->symbols, pool->details);
	pfree(stacks.nodes);
	pfree(stacks.weights);
	pooled = new_array(PooledSymbols, 1);
	pooled->count = inner->stacks;
	pooled->nodes = stacks.stacks;

	/* Samples and metadata are only read through a pool that keeps details. */
	if (pool->details)
		pooled->dictionary =
			string_at(pool->symbols, profile_string(pool->symbols, text));
	pool_add_note(pool, NOTE_OF_SYMBOLS, source->digest, pooled);
	pool_leave(pool, caller);
	return pooled;
}

const PooledSymbols *
pool_symbols(Pool *pool, const SymbolsSource *source)
{
	const PooledSymbols *known =
		pool_find_note(pool, NOTE_OF_SYMBOLS, source->digest);

	return known ? known : pool_new_symbols(pool, source);
}
