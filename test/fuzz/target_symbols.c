/*
 * target_symbols.c
 *		What profile_symbols_recv() or a damaged page hands the decoder.
 *
 * The input is a whole value, or else the profile within one, in parts.
 */
#include "targets.h"

#include "checks.h"
#include "parts.h"
#include "pg/datum/validate.h"
#include "server.h"
#include "shared.h"
#include "storage/sections.h"

static void
receive_step(void *symbols)
{
	StringInfo out = makeStringInfo();

	symbols_receive(out, *(Str *) symbols);
	*(Str *) symbols = exact_copy(str_of_buffer(out));
}

static void
seal_step(void *bytes)
{
	*(Str *) bytes = sealed_symbols(*(Str *) bytes);
}

/* As the combine function does, and then as a merge does. */
static void
read_step(void *symbols)
{
	SymbolsBuilder *builder = symbols_begin();
	SymbolsSource source = source_of(*(Str *) symbols);

	symbols_add_symbols(builder, *(Str *) symbols);
	symbols_encode(makeStringInfo(), builder);
	pool_symbols(pool_create(false), &source);
}

/* Each stack of a piece has the frames that it has in the whole tree. */
static void
check_piece(const Piece *piece, const StoredOutline *whole,
			const uint32 *whole_parents)
{
	const Outline *outline = &piece->tree.outline;
	uint32 *parents = outline_parents(outline);

	for (uint32 i = 0; i < piece->stack_count; i++)
	{
		uint32 node = piece->tree.stacks[i];
		uint32 same = whole->stacks[piece->first_stack + i];

		for (; node != ROOT; node = parents[node], same = whole_parents[same])
			expect(outline->frames[node] == whole->outline.frames[same]);
		expect(same == ROOT);
	}
}

/* The pieces are read first, so that they must find any damage themselves. */
static void
cut_step(void *bytes)
{
	const Stored *symbols = symbols_open(*(Str *) bytes);
	uint32 *frames =
		get_frames(symbols, profile_create(FORMAT_MIXED, DETAIL_STACKS), true);
	Pieces *all = pieces_open(symbols, frames);
	VECTOR(Piece) pieces = {0};
	uint32 stacks = 0;
	StoredOutline whole;
	uint32 *parents;

	for (Piece piece; pieces_next(all, &piece); stacks += piece.stack_count)
	{
		expect(piece.first_stack == stacks);
		VECTOR_PUSH(pieces) = piece;
	}
	expect(stacks == symbols->stacks);
	whole = get_tree(symbols, frames);
	parents = outline_parents(&whole.outline);
	for (uint32 i = 0; i < pieces.count; i++)
		check_piece(&pieces.items[i], &whole, parents);
}

/* The profile within symbols is one that has all of their stacks. */
static void
use_step(void *arg)
{
	Str symbols = *(Str *) arg;
	Str again = symbols;
	const Stored *inner = check_storing(stored_decode(symbols_open(symbols)));
	Str thin;

	if (inner == NULL)
		return;
	thin = shrink(inner, symbols);
	receive_step(&again);
	expect(str_equal(again, symbols));
	thin_receive(makeStringInfo(), thin);
	expect(stored_compare(check_storing(value_decode(expand(thin, symbols))),
						  inner) == 0);
	read_step(&symbols);
}

FUZZ_TARGET(symbols)
{
	Str rest = input;
	Str symbols = join_parts(&rest);

	if (symbols.len != input.len && !may_refuse(seal_step, &symbols))
	{
		/* Damage on disk has any digest, since nothing checks it there. */
		Str with_steps = after_any_prefix(symbols, SYMBOLS_VERSION);

		may_refuse(read_step, &with_steps);
		may_refuse(cut_step, &with_steps);
		symbols = after_any_prefix(symbols, 1);
	}
	may_refuse(cut_step, &symbols);
	if (may_refuse(receive_step, &symbols))
	{
		int sqlstate = server_try(use_step, &symbols);

		expect(sqlstate == 0 || sqlstate == ERRCODE_PROGRAM_LIMIT_EXCEEDED);
	}
	else
		may_refuse(read_step, &symbols);
}
