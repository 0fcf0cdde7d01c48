/*
 * pieces.c
 *		Makes outlines of a symbols value's steps, whole or piece by piece.
 *
 * A piece is a run of nodes in depth-first order, after the path that leads to
 * them.  That path takes the place of codes that have been read, so each piece
 * is a slice of one array.
 */
#include "storage/steps.h"

struct Pieces
{
	const Stored *stored;
	StepCodes steps;	 /* zeroed if the value has none */
	StoredOutline whole; /* the only piece, in that case */

	/* The next piece begins with the codes from path_start up to next. */
	uint32 path_start;
	uint32 next;
	uint32 stacks_done;
	bool is_done;
};

/*
 * The outline of so many codes, of which the first must be a child of the root.
 * Going backwards, a last child is met before its parent, which has the same
 * end.  So that end waits on a stack until then.
 */
static pg_noinline StoredOutline
spell_out(StepCodes steps, uint32 first, uint32 nodes, uint32 *stack_count)
{
	StoredOutline tree = {outline_create(nodes + 1)};
	const uint32 *restrict codes = steps.codes + first - 1;
	uint32 *restrict frames = tree.outline.frames;
	uint32 *restrict ends = tree.outline.ends;
	uint32 *restrict found = raw_array(uint32, nodes + 1);
	uint32 *restrict stack = found + nodes;
	uint32 most = Min(nodes, MAX_STACK_DEPTH) + 1;
	uint32 *waiting = raw_array(uint32, 2 * most + 2);
	uint32 *restrict top = waiting + most;

	/* The nodes whose siblings or children are cut off end with the last. */
	for (uint32 i = 0; i <= most; i++)
		waiting[i] = nodes + 1;
	CHECK_FOR_INTERRUPTS();
	for (size_t n = nodes; n > ROOT; n--)
	{
		uint32 code = codes[n];

		frames[n] = steps.table[code >> FLAG_BITS] - IS_CENTER;
		*stack = n;
		stack -= code & IS_STACK;
		top[1] = n + 1;
		top += 1 - (code & HAS_CHILDREN) / HAS_CHILDREN;
		ends[n] = *top;
		top -= (code & HAS_SIBLING) / HAS_SIBLING;
	}
	*stack = ROOT;
	stack += !steps.root_is_stack;
	*stack_count = found + nodes + 1 - stack;
	tree.stacks = memcpy(raw_array(uint32, *stack_count), stack,
						 *stack_count * sizeof(uint32));
	pfree(found);
	pfree(waiting);
	return tree;
}

StoredOutline
get_steps(const Stored *stored, const uint32 *frames)
{
	StepCodes steps = get_step_codes(stored, frames);
	uint32 stacks;
	StoredOutline tree = spell_out(steps, ROOT + 1, stored->nodes, &stacks);

	corrupt_unless(stacks == stored->stacks, "end of stacks");
	pfree(steps.table);
	pfree(steps.codes);
	return tree;
}

StoredOutline
get_tree(const Stored *stored, const uint32 *frames)
{
	return stored->has_steps ? get_steps(stored, frames)
							 : get_outline(stored, frames, NOT_FOUND);
}

StoredOutline
outline_with_own_frames(const Stored *stored)
{
	uint32 *frames = raw_array(uint32, stored->frames);

	for (uint32 i = 0; i < stored->frames; i++)
		frames[i] = i + 1;
	return get_tree(stored, frames);
}

Pieces *
pieces_open(const Stored *symbols, const uint32 *frames)
{
	Pieces *all = palloc(sizeof(Pieces));

	*all = (Pieces){symbols, .path_start = ROOT + 1, .next = ROOT + 1};
	if (symbols->has_steps)
		all->steps = get_step_codes(symbols, frames);
	else
		all->whole = get_tree(symbols, frames);
	return all;
}

/*
 * Puts the path to a piece's last node in front of the codes that follow it.
 * Those nodes have been weighed, so they are no longer stacks.
 */
static void
keep_path(Pieces *all, const Outline *piece)
{
	uint32 *codes = all->steps.codes + all->path_start - 1;
	uint32 length = 0;

	for (uint32 n = ROOT + 1; n < piece->count;)
	{
		if (piece->ends[n] < piece->count)
			n = piece->ends[n];
		else
			codes[++length] = codes[n++] & ~IS_STACK;
	}
	all->path_start = all->next - length;
	memmove(all->steps.codes + all->path_start, codes + 1,
			length * sizeof(uint32));
	all->steps.root_is_stack = false;
}

bool
pieces_next(Pieces *all, Piece *piece)
{
	uint32 nodes = all->stored->nodes;

	if (all->is_done)
	{
		if (all->steps.codes)
		{
			pfree(all->steps.table);
			pfree(all->steps.codes);
		}
		pfree(all);
		return false;
	}
	*piece = (Piece){all->whole, all->stacks_done, all->stored->stacks};
	all->is_done = true;
	if (all->steps.codes == NULL)
		return true;

	/* No more than half of a piece is the path, so the time stays linear. */
	all->next += Min(Max(PIECE_NODES, all->next - all->path_start),
					 nodes + 1 - all->next);
	piece->tree = spell_out(all->steps, all->path_start,
							all->next - all->path_start, &piece->stack_count);
	all->stacks_done += piece->stack_count;
	all->is_done = all->next > nodes;
	corrupt_unless(all->is_done ? all->stacks_done == all->stored->stacks
								: all->stacks_done <= all->stored->stacks,
				   "end of stacks");
	keep_path(all, &piece->tree.outline);
	return true;
}
