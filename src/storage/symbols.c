/*
 * symbols.c
 *		profile_symbols: building a value, and reading one into a pool.
 */
#include "storage/symbols.h"

#include "model/timeline.h"
#include "storage/dictionary.h"
#include "storage/hash.h"
#include "storage/sections.h"

#define VERSION_WITHOUT_STEPS 1

/* In a smaller tree few steps recur, and their table outweighs the gain. */
#define MIN_NODES_FOR_STEPS 32768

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

static inline Stored *
open_after_digest(Str value, Str digest)
{
	Str rest = {digest.data + digest.len, value.len - SHARED_PREFIX_BYTES};

	return stored_open(rest, rest.len);
}

Stored *
symbols_open(Str value)
{
	Stored *inner = open_after_digest(value, symbols_digest(value));

	inner->has_steps = value.data[0] != VERSION_WITHOUT_STEPS;
	corrupt_unless(inner->summary.detail == DETAIL_STACKS &&
					   inner->summary.metric_count == 1 &&
					   inner->summary.metrics[0].total == inner->stacks,
				   "summary of symbols");
	return inner;
}

Stored *
thin_open(Str value)
{
	return open_after_digest(value, thin_symbols_digest(value));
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

Pool *
symbols_pool(const SymbolsBuilder *builder)
{
	return builder->pool;
}

/* Marks every node on the way to these, which may be many with one caller. */
static void
mark_paths(SymbolsBuilder *builder, const uint32 *nodes, uint32 count)
{
	const Tree *tree = &builder->pool->symbols->stacks;
	Memo marked = {0};

	for (uint32 i = 0; i < count; i++)
	{
		for (uint32 node = nodes[i]; !memo_get(&marked, node);
			 node = tree->nodes.items[node].parent)
		{
			memo_set(&marked, node, true);
			mark_stacks(builder, &node, 1);
		}
	}
	memo_free(&marked);
}

void
symbols_add_stacks(SymbolsBuilder *builder, StackList list, const Profile *rest)
{
	mark_stacks(builder, list.nodes, list.count);

	/* A trace link may point to any node, so a thin value lists them all. */
	if (rest->links.count > 0)
		mark_paths(builder, list.nodes + list.count, list.link_nodes);
	add_sample(builder, dictionary_sample(rest));
}

StackList
symbols_add_profile(SymbolsBuilder *builder, const Stored *stored)
{
	StackList list = stored_pool_stacks(stored, builder->pool);
	const Profile *rest = stored_decode_rest(stored, list.weights, true);

	symbols_add_stacks(builder, list, rest);
	if (rest->links.count == 0)
		list.link_nodes = 0;
	return list;
}

void
symbols_add_symbols(SymbolsBuilder *builder, Str value)
{
	Stored *inner = symbols_open(value);
	StackList list = stored_pool_stacks(inner, builder->pool);
	Dictionary other = dictionary_read(stored_meta(inner));

	mark_stacks(builder, list.nodes, list.count);
	for (int i = 0; i < other.count; i++)
		add_sample(builder, other.samples[i]);
}

const CanonicalOrder *
symbols_encode(StringInfo out, const SymbolsBuilder *builder)
{
	CanonicalOrder *order = canonical_order(builder->pool->symbols);
	StringInfo inner = makeStringInfo();

	put_profile(inner, order, dictionary_write(&builder->dictionary));
	symbols_wrap(out, stored_open(str_of_buffer(inner), inner->len),
				 order->nodes.count >= MIN_NODES_FOR_STEPS);
	return order;
}

/*
 * A pool recognizes a symbols value by its digest alone, and so does a thin
 * value.  So the digest must be cryptographic: nobody can make a collision.
 */
static void
put_digest(StringInfo out, const Stored *inner)
{
	pg_cryptohash_ctx *hash = hash_begin();
	char digest[SYMBOLS_DIGEST_BYTES];

	hash_part(hash, inner->summary_bytes);
	for (int kind = 0; kind < SECTION_COUNT; kind++)
	{
		Str section = unpack_section(inner, kind);

		hash_part(hash, section);
		str_free(section);
	}
	hash_end(hash, digest, sizeof(digest));
	append_str(out, (Str){digest, sizeof(digest)});
}

static void
put_with_steps(StringInfo out, const Stored *inner)
{
	Section sections[SECTION_COUNT];
	StringInfo steps = makeStringInfo();
	StringInfo body = makeStringInfo();
	StoredOutline tree = outline_with_own_frames(inner);

	put_steps(steps, inner, tree);
	stored_outline_free(&tree);
	for (int kind = 0; kind < SECTION_COUNT; kind++)
	{
		sections[kind] = inner->sections[kind];
		if (kind == SECTION_STACKS)
			sections[kind] = pack_section_lightly(body, str_of_buffer(steps));
		else
			append_str(body, (Str){inner->bytes.data + sections[kind].offset,
								   sections[kind].size});
	}
	put_value(out, inner->summary.format, inner->digest, inner->summary_bytes,
			  sections, str_of_buffer(body));
	pfree(steps->data);
	pfree(body->data);
}

void
symbols_wrap(StringInfo out, const Stored *inner, bool with_steps)
{
	appendStringInfoChar(out,
						 with_steps ? SYMBOLS_VERSION : VERSION_WITHOUT_STEPS);
	put_digest(out, inner);
	if (with_steps)
		put_with_steps(out, inner);
	else
		append_str(out, inner->bytes);
}

static const Stored *
fetch_symbols(const SymbolsSource *source)
{
	Str value = source->fetch(source->arg);

	corrupt_unless(same_digest(symbols_digest(value), source->digest),
				   "digest");
	return symbols_open(value);
}

static pg_noinline PooledSymbols *
pool_new_symbols(Pool *pool, const SymbolsSource *source)
{
	const Stored *inner = fetch_symbols(source);
	MemoryContext caller = pool_enter(pool);
	StoredStacks stacks =
		get_frames_and_stacks(inner, pool->symbols, pool->details);
	PooledSymbols *pooled = new_array(PooledSymbols, 1);

	pfree(stacks.nodes);
	pfree(stacks.weights);
	pooled->count = inner->stacks;
	pooled->nodes = stacks.stacks;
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

Str
pool_dictionary(Pool *pool, const SymbolsSource *source)
{
	Str *known = pool_find_note(pool, NOTE_OF_DICTIONARY, source->digest);

	if (known == NULL)
	{
		Dictionary dictionary =
			dictionary_read(stored_meta(fetch_symbols(source)));
		Str text = dictionary_text(&dictionary);
		MemoryContext caller = pool_enter(pool);

		/* Interned, since many symbols have the same one. */
		known = new_array(Str, 1);
		*known = string_at(pool->symbols, profile_string(pool->symbols, text));
		pool_add_note(pool, NOTE_OF_DICTIONARY, source->digest, known);
		pool_leave(pool, caller);
	}
	return *known;
}
