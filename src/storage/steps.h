/*
 * steps.h
 *		A section of steps as steps.c decodes it, for pieces.c.
 */
#ifndef PROFILE_STEPS_H
#define PROFILE_STEPS_H

#include "storage/sections.h"

/* A step's code has these flags below its frame. */
#define IS_STACK 1
#define HAS_CHILDREN 2
#define HAS_SIBLING 4
#define FLAG_BITS 3
#define FLAGS ((1 << FLAG_BITS) - 1)

/* Marks the items of the table that are frames. */
#define IS_CENTER (1U << 31)

StaticAssertDecl(2 * MAX_ITEMS < IS_CENTER >> FLAG_BITS, "no room for flags");

/*
 * A code is the flags, and above them the place of its frame in the table.  The
 * flags are known to describe a tree that is not too deep.
 */
typedef struct StepCodes
{
	uint32 *codes; /* by node; that of the root is not set */
	uint32 *table;
	bool root_is_stack;
} StepCodes;

/* The table gets these numbers for the stored frames. */
extern StepCodes get_step_codes(const Stored *stored, const uint32 *frames);

#endif
