/*
 * parcel.c
 *		A large merge as bytes, to get it past a place that needs a flat value.
 *
 * After a mark comes a table of numbers, and then all the bytes whose lengths
 * it gives.  The table has the length of the rest, and then for each plain part
 * or set of thin ones: the length of the symbols or 0, the number of parts, and
 * the length and whole size of each.
 */
#include "storage/parcel.h"

/* This is in the place of a stored value's version. */
#define PARCEL_MARK 'P'

static void
add_piece(Parcel *parcel, StringInfo table, Str piece)
{
	put_uint(table, piece.len);
	if (piece.len > 0)
		VECTOR_PUSH(parcel->pieces) = piece;
	parcel->size += piece.len;
}

Parcel
parcel_pack(const Value *merge, Str rest)
{
	StringInfo front = makeStringInfo();
	StringInfo table = makeStringInfo();
	Parcel parcel = {0};

	VECTOR_PUSH(parcel.pieces) = NO_STR;
	add_piece(&parcel, table, rest);
	for (PartList left = merge->parts; left.count > 0;)
	{
		PartList parts = parts_take(&left);
		const HeldSymbols *symbols = parts.items->symbols;

		add_piece(&parcel, table, symbols ? symbols->bytes : NO_STR);
		put_uint(table, parts.count);
		for (uint32 i = 0; i < parts.count; i++)
		{
			CHECK_FOR_INTERRUPTS();
			add_piece(&parcel, table, parts.items[i].bytes);
			put_uint(table, parts.items[i].size);
		}
	}
	appendStringInfoChar(front, PARCEL_MARK);
	put_str(front, str_of_buffer(table));
	parcel.pieces.items[0] = str_of_buffer(front);
	parcel.size += front->len;
	return parcel;
}

void
parcel_join(const Parcel *parcel, char *to)
{
	for (uint32 i = 0; i < parcel->pieces.count; i++)
	{
		Str piece = parcel->pieces.items[i];

		CHECK_FOR_INTERRUPTS();
		memcpy(to, piece.data, piece.len);
		to += piece.len;
	}
}

bool
is_parcel(Str bytes)
{
	return bytes.len > 0 && bytes.data[0] == PARCEL_MARK;
}

static Str
get_piece(ByteReader *table, ByteReader *body)
{
	Str piece = {(const char *) body->at,
				 get_below(table, bytes_left(body) + 1, "size")};

	body->at += piece.len;
	return piece;
}

static PartList
get_parts(ByteReader *table, ByteReader *body)
{
	VECTOR(Part) parts = {0};

	while (bytes_left(table) > 0)
	{
		Str bytes = get_piece(table, body);
		HeldSymbols *symbols = bytes.len > 0 ? held_symbols(bytes) : NULL;

		for (uint64 count = get_uint(table); count > 0; count--)
		{
			CHECK_FOR_INTERRUPTS();
			bytes = get_piece(table, body);
			VECTOR_PUSH(parts) =
				part_of(stored_open(bytes, get_uint(table)), symbols);
		}
	}
	corrupt_unless(parts.count > 0 && bytes_left(body) == 0, "size");
	return (PartList){parts.items, parts.count};
}

static void
add_totals(Summary *whole, const Summary *part)
{
	CHECK_FOR_INTERRUPTS();
	for (uint32 m = 0; m < part->metric_count; m++)
	{
		uint32 place = summary_find_metric(whole, part->metrics[m].name);
		MetricTotal *sum;

		corrupt_unless(place != NOT_FOUND, "metric name");
		sum = &whole->metrics[place];

		/* Only a metric that the merge was told to skip can wrap around. */
		sum->total = (int64) ((uint64) sum->total + part->metrics[m].total);
	}
}

Value *
parcel_open(Str bytes)
{
	ByteReader body = byte_reader((Str){bytes.data + 1, bytes.len - 1});
	ByteReader table = byte_reader(get_str(&body));
	Str rest = get_piece(&table, &body);
	Value *merge = value_of_parts(value_of_stored(stored_open(rest, rest.len)),
								  get_parts(&table, &body));

	corrupt_unless(merge->summary.detail == DETAIL_STACKS, "level of detail");
	for (uint32 i = 0; i < merge->parts.count; i++)
		add_totals(&merge->summary,
				   &part_open(&merge->parts.items[i])->summary);
	return merge;
}
