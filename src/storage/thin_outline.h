/*
 * thin_outline.h
 *		Thin rows with large symbols, read one at a time as outlines.
 *
 * The frames of the symbols are interned in the pool, but their tree is not.
 * It is decoded when a row first needs it, into as little as a climb from a
 * stack requires: each node's frame and parent.
 */
#ifndef PROFILE_THIN_OUTLINE_H
#define PROFILE_THIN_OUTLINE_H

#include "storage/parts.h"

/*
 * The row's stacks that have weight in a metric, with the frames of the pool
 * that holds its symbols.  Returns false if a weight is negative.
 */
extern bool thin_outline(const Stored *thin, uint32 metric,
						 HeldSymbols *symbols, Pool *pool, Outline *outline);

/*
 * Says that the next row has other symbols.  Rows mostly come batch by batch,
 * so this may free the tree, but only once, in case they do not.
 */
extern void thin_outline_leave(HeldSymbols *symbols);

#endif
