/*
 * thin.c
 *		profile_thin: what is left of a profile without its symbols.
 */
#include "storage/thin.h"

#include "storage/column.h"
#include "storage/numbers.h"
#include "storage/sections.h"

static void __attribute__((noreturn, cold))
lacking_stack(const Profile *p, uint32 node)
{
	Str name =
		node == ROOT
			? NO_STR
			: string_at(p,
						frame_at(p, p->stacks.nodes.items[node].frame)->name);

	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("the symbols lack a stack of the profile"),
			node == ROOT
				? errdetail("It is the empty stack.")
				: errdetail("It ends in \"%s\".", str_for_message(name)),
			errhint("Make the symbols with profile_symbols_agg() from the rows "
					"that are to share them."));
}

static inline bool
is_numbered(const PooledSymbols *symbols, const uint32 *slots, uint32 node)
{
	return slots[node] < symbols->count && symbols->nodes[slots[node]] == node;
}

/* Replaces these nodes by the numbers that they have in the symbols. */
static void
number_nodes(uint32 *nodes, uint32 count, const PooledSymbols *symbols,
			 Pool *pool)
{
	uint32 *slots = pool_slots(pool);

	for (uint32 i = 0; i < count; i++)
	{
		/* The slots are new, or were last filled for other symbols. */
		if (!is_numbered(symbols, slots, nodes[i]))
		{
			for (uint32 number = 0; number < symbols->count; number++)
				slots[symbols->nodes[number]] = number;
			if (!is_numbered(symbols, slots, nodes[i]))
				lacking_stack(pool->symbols, nodes[i]);
		}
		nodes[i] = slots[nodes[i]];
	}
}

ThinDraft
thin_draft(StackList list, uint32 metrics)
{
	StringInfo columns = makeStringInfo();

	put_columns(columns, list.weights, metrics, list.count);
	return (ThinDraft){list.count, list.link_nodes, list.nodes,
					   str_of_buffer(columns)};
}

ThinDraft
thin_draft_copy(ThinDraft draft)
{
	size_t count = (size_t) draft.count + draft.link_nodes;

	draft.nodes =
		memcpy(raw_array(uint32, count), draft.nodes, count * sizeof(uint32));
	draft.columns = copy_str(draft.columns);
	return draft;
}

Str
thin_list(ThinDraft draft, const CanonicalOrder *symbols)
{
	uint32 count = draft.count + draft.link_nodes;
	uint32 *numbers = raw_array(uint32, count);
	StringInfo out = makeStringInfo();

	for (uint32 i = 0; i < count; i++)
		numbers[i] =
			symbols ? symbols->stacks.ranks[draft.nodes[i]] : draft.nodes[i];
	put_uint(out, draft.link_nodes > 0);
	put_numbers(out, numbers, draft.count);
	if (draft.link_nodes > 0)
		put_numbers(out, numbers + draft.count, draft.link_nodes);
	append_str(out, draft.columns);
	pfree(numbers);
	return str_of_buffer(out);
}

void
thin_put(StringInfo out, const Contents *contents, Str list, Str symbols_digest,
		 Str dictionary)
{
	Section sections[SECTION_COUNT] = {0};
	StringInfo body = makeStringInfo();

	append_str(body, list);
	sections[SECTION_STACKS] = (Section){0, body->len, body->len};
	for (int kind = SECTION_SAMPLES; kind <= SECTION_META; kind++)
		sections[kind] =
			pack_section(body, contents->sections[kind], dictionary);

	appendStringInfoChar(out, THIN_VERSION);
	append_str(out, symbols_digest);
	put_value(out, contents->format, contents->digest, contents->summary,
			  sections, str_of_buffer(body));
}

void
thin_encode_with_list(StringInfo out, const Stored *plain, Str list,
					  const SymbolsSource *source, Pool *pool)
{
	Contents contents = {plain->summary.format, plain->digest,
						 plain->summary_bytes};

	for (int kind = SECTION_SAMPLES; kind <= SECTION_META; kind++)
		contents.sections[kind] = unpack_section(plain, kind);
	thin_put(out, &contents, list, source->digest,
			 pool_dictionary(pool, source));
}

void
thin_encode(StringInfo out, const Stored *plain, const SymbolsSource *source,
			Pool *pool)
{
	const PooledSymbols *symbols = pool_symbols(pool, source);
	StackList list = stored_pool_stacks(plain, pool);
	ThinDraft draft;

	if (stored_decode_rest(plain, list.weights, true)->links.count == 0)
		list.link_nodes = 0;
	number_nodes(list.nodes, list.count + list.link_nodes, symbols, pool);
	draft = thin_draft(list, plain->summary.metric_count);
	thin_encode_with_list(out, plain, thin_list(draft, NULL), source, pool);
}

/*
 * Reads the flag that begins the section, and returns the number of link nodes.
 * The reader extends past the section's end, so that a column can be read in
 * whole words.
 */
static inline uint32
open_stacks(const Stored *thin, ByteReader *in)
{
	const Section *section = &thin->sections[SECTION_STACKS];
	uint64 cells = (uint64) thin->stacks * thin->summary.metric_count;
	uint32 link_nodes;

	*in = byte_reader(thin->bytes);
	in->at += section->offset;
	link_nodes = get_below(in, 2, "flag for trace links") ? thin->nodes + 1 : 0;
	corrupt_unless(cells <= MAX_WEIGHTS &&
					   (uint64) thin->stacks + link_nodes <= section->size * 8,
				   "count of stacks");
	return link_nodes;
}

/* Like thin_stacks(), with the stacks' numbers in place of nodes. */
static StackList
get_thin_stacks(const Stored *thin, uint32 bound, uint32 wanted, ByteReader *in)
{
	uint32 link_nodes = open_stacks(thin, in);
	StackList list =
		stack_list_create(thin->stacks, link_nodes, thin->summary.metric_count);

	get_numbers(in, list.nodes, list.count, bound, list.weights[0]);
	if (link_nodes > 0)
		get_numbers(in, list.nodes + list.count, link_nodes, bound,
					new_array(int64, link_nodes));
	for (uint32 m = 0; m < wanted; m++)
	{
		CHECK_FOR_INTERRUPTS();
		get_column(in, list.weights[m], list.count);
	}
	return list;
}

StackList
thin_stacks(const Stored *thin, const PooledSymbols *symbols, uint32 metrics)
{
	ByteReader in;
	StackList list = get_thin_stacks(thin, symbols->count, metrics, &in);
	const uint32 *nodes = symbols->nodes;

	for (uint32 i = 0, end = list.count + list.link_nodes; i < end; i++)
		list.nodes[i] = nodes[list.nodes[i]];
	return list;
}

Profile *
thin_decode_rest(const Stored *thin)
{
	ByteReader in;
	StackList list =
		get_thin_stacks(thin, MAX_ITEMS + 1, thin->summary.metric_count, &in);

	return stored_decode_rest(thin, list.weights, list.link_nodes > 0);
}

ThinColumns
thin_columns(const Stored *thin, uint32 bound)
{
	ByteReader in;
	StackList list = get_thin_stacks(thin, bound, 0, &in);

	return (ThinColumns){list.nodes, list.weights[0], in, list.weights};
}

void
thin_columns_free(ThinColumns *columns)
{
	pfree(columns->memory);
}

void
thin_validate(const Stored *thin)
{
	const Section *sections = thin->sections;
	Stored front = *thin;
	ByteReader in;
	StackList list;

	corrupt_unless(sections[SECTION_NAMES].size == 0 &&
					   sections[SECTION_FRAMES].size == 0 &&
					   sections[SECTION_FRAME_DETAILS].size == 0 &&
					   sections[SECTION_STACKS].size ==
						   sections[SECTION_STACKS].unpacked_size &&
					   (sections[SECTION_SAMPLES].size == 0) ==
						   (thin->summary.detail == DETAIL_STACKS),
				   "choice of sections");

	/* No column may refer to what follows the section. */
	front.bytes.len = stored_size_through(thin, SECTION_STACKS);
	list =
		get_thin_stacks(&front, MAX_ITEMS + 1, thin->summary.metric_count, &in);
	corrupt_unless(bytes_left(&in) == 0, "end of stacks");
	for (uint32 m = 0; m < thin->summary.metric_count; m++)
	{
		int64 magnitude = 0;
		int64 total = 0;

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < list.count; i++)
		{
			add_magnitude(&magnitude, list.weights[m][i]);
			total += list.weights[m][i];
		}
		corrupt_unless(total == thin->summary.metrics[m].total, "total");
	}
}
