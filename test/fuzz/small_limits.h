/*
 * small_limits.h
 *		Lowers the limits, ahead of every file that is built for fuzzing.
 *
 * A small input can then reach them, and whatever is slow or large all the same
 * is work that no limit counts.
 */
#include "base/base.h"

#undef MAX_INPUT_BYTES
#undef MAX_STORED_BYTES
#undef MAX_UNPACKED_BYTES
#undef MAX_ITEMS
#undef MAX_WEIGHTS
#undef PIECE_NODES

#define MAX_INPUT_BYTES (2 * MEGABYTE)
#define MAX_STORED_BYTES (3 * MEGABYTE)
#define MAX_UNPACKED_BYTES (4 * MEGABYTE)
#define MAX_ITEMS 50000
#define MAX_WEIGHTS 200000
#define PIECE_NODES 20
