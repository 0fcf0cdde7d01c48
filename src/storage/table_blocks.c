/*
 * table_blocks.c
 *		The stored form of profile_function_sums.
 *
 * A header lists the metrics and the blocks.  All entries of one name are in
 * one block, and each block is compressed and decoded on its own.
 */
#include "storage/function_table.h"

#include "storage/sections.h"

/* A block ends at the first new name after this many entries. */
#define BLOCK_ENTRIES 256

/* The count of blocks is not trusted beyond this. */
#define MAX_RESERVED_BLOCKS 256

/* Added to an entry's in_app, if is_below_namesake. */
#define BELOW_NAMESAKE (IN_APP_YES + 1)

/* A zigzag code of 128 bits, as two uints if it needs more than 63. */
static void
put_wide(StringInfo out, int128 value)
{
	uint128 code = ((uint128) value << 1) ^ (value < 0 ? ~(uint128) 0 : 0);

	if (code >> 63 == 0)
		put_uint(out, (uint64) code + 1);
	else
	{
		put_uint(out, 0);
		put_uint(out, (uint64) (code >> 64));
		put_uint(out, (uint64) code);
	}
}

static inline int128
get_wide(ByteReader *in)
{
	uint128 code = get_uint(in);

	if (likely(code != 0))
		code--;
	else
	{
		code = (uint128) get_uint(in) << 64;
		code |= get_uint(in);
	}
	return (int128) ((code >> 1) ^ (0 - (code & 1)));
}

static size_t
shared_prefix(Str a, Str b)
{
	size_t len = 0;

	while (len < a.len && len < b.len && a.data[len] == b.data[len])
		len++;
	return len;
}

typedef struct TableEncoder
{
	const FunctionTable *table;
	uint32 *metric_ranks;
	uint64 *name_starts;  /* by entry */
	StringInfoData block; /* not yet compressed */
	Frame previous;		  /* in that block */
} TableEncoder;

/* The first bytes of each entry's name, as numbers that have their order. */
static uint64 *
name_starts(const FunctionTable *table)
{
	uint64 *starts = new_array(uint64, table->entries.count);

	for (uint32 i = 0; i < table->entries.count; i++)
	{
		Str name =
			string_at(table->strings, table->entries.items[i].shown.name);

		for (size_t at = 0; at < sizeof(uint64); at++)
			starts[i] =
				starts[i] << 8 | (at < name.len ? (uint8) name.data[at] : 0);
	}
	return starts;
}

static int
compare_entries(uint32 first, uint32 second, const void *arg)
{
	const TableEncoder *e = arg;
	const TableEntry *a = &e->table->entries.items[first];
	const TableEntry *b = &e->table->entries.items[second];

	DECIDE_BY(COMPARE(e->name_starts[first], e->name_starts[second]));
	DECIDE_BY(table_compare_functions(e->table, a, b));
	return COMPARE(e->metric_ranks[a->metric], e->metric_ranks[b->metric]);
}

static void
put_metrics(StringInfo out, const FunctionTable *table, const uint32 *ranks)
{
	uint32 *order = new_array(uint32, table->metrics.count);

	for (uint32 m = 0; m < table->metrics.count; m++)
		order[ranks[m]] = m;
	put_uint(out, table->metrics.count);
	for (uint32 i = 0; i < table->metrics.count; i++)
	{
		const TableMetric *metric = &table->metrics.items[order[i]];

		CHECK_FOR_INTERRUPTS();
		put_str(out, string_at(table->strings, metric->name));
		put_str(out, string_at(table->strings, metric->unit));
		put_str(out, string_at(table->strings, metric->default_metric));
		put_wide(out, metric->profiles);
		put_wide(out, metric->total);
	}
}

/*
 * Writes 0 if the string is the same as the previous one.  Otherwise writes one
 * more than the length of their shared prefix, and then the rest.
 */
static void
put_after(TableEncoder *e, StringId previous, StringId id)
{
	Str s = string_at(e->table->strings, id);
	size_t kept;

	if (id == previous)
	{
		put_uint(&e->block, 0);
		return;
	}
	kept = shared_prefix(string_at(e->table->strings, previous), s);
	put_uint(&e->block, kept + 1);
	put_str(&e->block, kept > 0 ? (Str){s.data + kept, s.len - kept} : s);
}

static void
put_entry(TableEncoder *e, const TableEntry *entry)
{
	CHECK_FOR_INTERRUPTS();
	put_after(e, e->previous.name, entry->shown.name);
	put_after(e, e->previous.file, entry->shown.file);
	put_after(e, e->previous.module, entry->shown.module);
	put_uint(&e->block, entry->shown.line);
	put_uint(&e->block, entry->shown.column);
	put_uint(&e->block, entry->shown.in_app +
							(entry->is_below_namesake ? BELOW_NAMESAKE : 0));
	put_uint(&e->block, e->metric_ranks[entry->metric]);
	put_wide(&e->block, entry->self);
	put_wide(&e->block, entry->total);
	e->previous = entry->shown;
}

void
table_encode(StringInfo out, const FunctionTable *table)
{
	const TableEntry *entries = table->entries.items;
	uint32 count = table->entries.count;
	StringInfo header = makeStringInfo();
	StringInfo body = makeStringInfo();
	TableEncoder e = {table, table_rank_metrics(table), name_starts(table)};
	uint32 *order = sorted_ids(count, compare_entries, &e);

	put_metrics(header, table, e.metric_ranks);
	initStringInfo(&e.block);
	for (uint32 i = 0; i < count;)
	{
		Str bound = string_at(table->strings, entries[order[i]].shown.name);
		uint32 full = i + BLOCK_ENTRIES;
		Section packed;

		/* As much of the first name as tells it from the block before. */
		bound.len =
			shared_prefix(string_at(table->strings, e.previous.name), bound) +
			1;
		resetStringInfo(&e.block);
		e.previous = (Frame){0};
		while (i < count &&
			   (i < full || entries[order[i]].shown.name == e.previous.name))
			put_entry(&e, &entries[order[i++]]);
		packed = pack_section(body, str_of_buffer(&e.block), NO_STR);
		put_str(header, bound);
		put_uint(header, packed.size);
		put_uint(header, packed.unpacked_size);
	}
	check_limit((uint64) header->len + body->len, MAX_STORED_BYTES,
				"size in bytes of function sums");
	put_uint(out, FUNCTION_TABLE_VERSION);
	put_str(out, str_of_buffer(header));
	append_str(out, str_of_buffer(body));
}

typedef struct Block
{
	Str bound; /* its names are at least this, and less than the next one's */
	Section place;
	bool is_wanted;
} Block;

/* A string of the current entry.  It is interned only if that is wanted. */
typedef struct Spelled
{
	StringInfoData text;
	StringId id;
} Spelled;

typedef struct TableDecoder
{
	FunctionTable *into;
	VECTOR(uint32) metrics; /* the table's number for each, or NOT_FOUND */
	VECTOR(Block) blocks;
	Spelled name;
	Spelled file;
	Spelled module;
} TableDecoder;

static void
get_metrics(TableDecoder *d, ByteReader *in)
{
	Profile *p = d->into->strings;

	for (uint64 left = get_uint(in); left > 0; left--)
	{
		Str name = get_str(in);
		TableMetric metric = {profile_name(p, name)};
		uint32 number = NOT_FOUND;

		CHECK_FOR_INTERRUPTS();
		metric.unit = profile_name(p, get_str(in));
		metric.default_metric = profile_name(p, get_str(in));
		metric.profiles = get_wide(in);
		metric.total = get_wide(in);
		corrupt_unless(name.len > 0 && metric.profiles > 0, "metric");
		if (table_wants(d->into->only_metrics, name))
			number = table_add_metric(d->into, metric);
		VECTOR_PUSH(d->metrics) = number;
	}
}

static void
get_blocks(TableDecoder *d, ByteReader *in, size_t offset, size_t size)
{
	while (bytes_left(in) > 0)
	{
		Block block = {get_str(in), .is_wanted = !d->into->only_functions};

		block.place = get_section_sizes(in, offset, size);
		offset += block.place.size;
		VECTOR_PUSH(d->blocks) = block;
	}
	corrupt_unless(offset == size, "size");
}

static void
want_block_of(TableDecoder *d, Str name)
{
	uint32 low = 0;

	for (uint32 high = d->blocks.count; low < high;)
	{
		uint32 middle = low + (high - low) / 2;

		if (str_compare(d->blocks.items[middle].bound, name) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low > 0)
		d->blocks.items[low - 1].is_wanted = true;
}

/* Returns whether the string has changed. */
static inline bool
get_after(ByteReader *in, Spelled *s)
{
	uint32 code = get_below(in, s->text.len + 2, "shared prefix");

	if (code == 0)
		return false;
	s->text.len = (int) code - 1;
	append_str(&s->text, get_str(in));
	s->id = NO_STRING;
	return true;
}

static inline StringId
intern_spelled(TableDecoder *d, Spelled *s)
{
	if (s->id == NO_STRING)
		s->id = profile_name(d->into->strings, str_of_buffer(&s->text));
	return s->id;
}

static void
get_entries(TableDecoder *d, ByteReader in)
{
	bool is_wanted = false;

	d->name.text.len = d->file.text.len = d->module.text.len = 0;
	d->name.id = d->file.id = d->module.id = NO_STRING;
	while (bytes_left(&in) > 0)
	{
		TableEntry entry = {0};
		uint32 marks;

		CHECK_FOR_INTERRUPTS();
		if (get_after(&in, &d->name))
			is_wanted = table_wants(d->into->only_functions,
									str_of_buffer(&d->name.text));
		corrupt_unless(d->name.text.len > 0, "name");
		get_after(&in, &d->file);
		get_after(&in, &d->module);
		entry.shown.line = (int32) get_below(&in, PG_INT32_MAX + 1U, "line");
		entry.shown.column =
			(int32) get_below(&in, PG_INT32_MAX + 1U, "column");
		marks = get_below(&in, 2 * BELOW_NAMESAKE, "frame");
		entry.shown.in_app = marks % BELOW_NAMESAKE;
		entry.is_below_namesake = marks >= BELOW_NAMESAKE;
		entry.metric = get_below(&in, d->metrics.count, "metric");
		entry.metric = d->metrics.items[entry.metric];
		entry.self = get_wide(&in);
		entry.total = get_wide(&in);
		if (!is_wanted || entry.metric == NOT_FOUND)
			continue;
		entry.shown.name = intern_spelled(d, &d->name);
		entry.shown.file = intern_spelled(d, &d->file);
		entry.shown.module = intern_spelled(d, &d->module);
		table_add_entry(d->into, entry);
	}
}

static void
get_block(TableDecoder *d, ValueSource source, Str front, Section place)
{
	Str block = source_unpack(source, front, place);

	get_entries(d, byte_reader(block));
	str_free(block);
}

/* Growing would take a fifth of the time.  Later values add a few entries. */
static void
reserve(TableDecoder *d)
{
	uint32 entries = Min(d->blocks.count, MAX_RESERVED_BLOCKS) * BLOCK_ENTRIES;
	uint32 functions = entries / Max(d->metrics.count, 1);

	if (d->blocks.count < 2)
		return;
	table_reserve(d->into, (functions + functions / 4) *
							   Min(d->metrics.count, d->into->metrics.count));
	dict_reserve(&d->into->strings->strings, functions);
}

void
table_add_stored(FunctionTable *table, ValueSource source)
{
	const Dict *only = table->only_functions;
	TableDecoder d = {table};
	Str header;
	Str front =
		source_front(source, FUNCTION_TABLE_VERSION, 0, only == NULL, &header);
	ByteReader in = byte_reader(header);

	initStringInfo(&d.name.text);
	initStringInfo(&d.file.text);
	initStringInfo(&d.module.text);
	get_metrics(&d, &in);
	get_blocks(&d, &in, header.data + header.len - front.data, source.size);
	for (uint32 i = 0; only && i < only->keys.count; i++)
		want_block_of(&d, only->keys.items[i]);
	if (only == NULL && table->entries.count == 0)
		reserve(&d);
	for (uint32 i = 0; i < d.blocks.count; i++)
	{
		if (d.blocks.items[i].is_wanted)
			get_block(&d, source, front, d.blocks.items[i].place);
	}
	str_free(front);
	pfree(d.name.text.data);
	pfree(d.file.text.data);
	pfree(d.module.text.data);
	VECTOR_FREE(d.metrics);
	VECTOR_FREE(d.blocks);
}

void
table_receive(StringInfo out, Str bytes)
{
	FunctionTable *table = table_create();

	table_add_stored(table, source_in_memory(bytes));
	table_encode(out, table);
}
