/*
 * thin_writer.c
 *		Writes the thin rows of a batch whose symbols have just been built.
 */
#include "storage/thin_writer.h"

#include "storage/dictionary.h"
#include "storage/sections.h"

struct ThinWriter
{
	const CanonicalOrder *symbols;
	Str digest;
	Str dictionary;

	/*
	 * The current row's number for each node and frame of the symbols.  Those
	 * of earlier rows are left over, so check a number before you use it.
	 */
	uint32 *row_nodes;
	uint32 *row_frames;
};

/* A row with a tree of its own, and the symbols' number for each part. */
typedef struct Excerpt
{
	Profile *p;
	VECTOR(uint32) nodes;
	VECTOR(uint32) frames;
	VECTOR(uint32) path; /* scratch space */
} Excerpt;

ThinWriter *
thin_writer_create(Str symbols, const CanonicalOrder *order)
{
	Dictionary dictionary = dictionary_read(stored_meta(symbols_open(symbols)));
	ThinWriter *writer = palloc(sizeof(ThinWriter));

	*writer = (ThinWriter){
		order, symbols_digest(symbols), dictionary_text(&dictionary),
		new_array(uint32, order->profile->stacks.nodes.count),
		new_array(uint32, order->profile->frames.keys.count)};
	return writer;
}

static inline uint32
excerpt_frame(ThinWriter *writer, Excerpt *row, uint32 frame)
{
	uint32 *own = &writer->row_frames[frame];

	if (*own >= row->frames.count || row->frames.items[*own] != frame)
	{
		*own = row->frames.count;
		VECTOR_PUSH(row->frames) = frame;
	}
	return *own;
}

/* Climbs to the nearest node that the row has, and adds those below it. */
static uint32
excerpt_stack(ThinWriter *writer, Excerpt *row, uint32 node)
{
	const TreeNode *nodes = writer->symbols->profile->stacks.nodes.items;
	uint32 own;

	while ((own = writer->row_nodes[node]) >= row->nodes.count ||
		   row->nodes.items[own] != node)
	{
		VECTOR_PUSH(row->path) = node;
		node = nodes[node].parent;
	}
	while (row->path.count > 0)
	{
		node = row->path.items[--row->path.count];
		own = writer->row_nodes[node] = profile_call(
			row->p, own, excerpt_frame(writer, row, nodes[node].frame));
		VECTOR_PUSH(row->nodes) = node;
	}
	return own;
}

/* Encodes the row's stacks and link nodes, in its own order. */
static Str
list_stacks(const ThinWriter *writer, const Excerpt *row,
			const CanonicalOrder *order)
{
	const Metric *metrics = row->p->metrics.items;
	StackList list = stack_list_create(
		order->stacks.count, row->p->links.count > 0 ? order->nodes.count : 0,
		order->metrics.count);

	for (uint32 i = 0; i < list.count; i++)
	{
		uint32 stack = order->stacks.ids[i];

		list.nodes[i] = row->nodes.items[stack];
		for (uint32 m = 0; m < order->metrics.count; m++)
			list.weights[m][i] =
				metrics[order->metrics.ids[m]].stack_weights[stack];
	}
	for (uint32 i = 0; i < list.link_nodes; i++)
		list.nodes[list.count + i] = row->nodes.items[order->nodes.ids[i]];
	return thin_list(thin_draft(list, order->metrics.count), writer->symbols);
}

/* Only a huge value must be compressed to learn whether it is too large. */
static void
check_plain_size(const Contents *contents)
{
	size_t size = contents->summary.len;

	for (int kind = 0; kind < SECTION_COUNT; kind++)
		size += contents->sections[kind].len;
	if (size > MAX_STORED_BYTES / 2)
		put_contents(makeStringInfo(), contents);
}

void
thin_writer_put(ThinWriter *writer, StringInfo out, const Value *row,
				const uint32 *nodes)
{
	uint32 count = row->stacks.count + row->stacks.link_nodes;
	uint32 *own_nodes = raw_array(uint32, count);
	Excerpt excerpt = {profile_from_summary(&row->summary)};
	const CanonicalOrder *order;
	Contents contents;

	VECTOR_PUSH(excerpt.nodes) = ROOT;
	for (uint32 i = 0; i < count; i++)
		own_nodes[i] = excerpt_stack(writer, &excerpt, nodes[i]);
	value_add_samples(row, excerpt.p, own_nodes);

	order = borrowed_order(excerpt.p, excerpt.frames.items,
						   excerpt.frames.count, writer->symbols);
	contents = encode_contents(order, string_at(excerpt.p, excerpt.p->meta));
	check_plain_size(&contents);
	thin_put(out, &contents, list_stacks(writer, &excerpt, order),
			 writer->digest, writer->dictionary);
}
