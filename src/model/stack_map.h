/*
 * stack_map.h
 *		Copies stacks to another profile, or within one, applying a rule.
 *
 * Copying, filtering by name, renaming and cutting at a function are all this
 * one walk with different rules.  Only the stacks that are asked for are
 * mapped, and the result for each string, frame and node is cached.  So if a
 * map is kept from row to row, each of them is processed once, however many
 * rows share it.
 *
 * Keep the memory context of the target profile current while mapping.
 */
#ifndef PROFILE_STACK_MAP_H
#define PROFILE_STACK_MAP_H

#include "base/memo.h"
#include "model/outline.h"

/* What a stack becomes if it is not kept. */
#define DROPPED NOT_FOUND

/* Flags that a rule may return for a frame.  They can be combined. */
#define FRAME_HIDDEN 0x1  /* it is removed from its stacks */
#define FRAME_IGNORED 0x2 /* its stacks are dropped */
#define FRAME_IN_FOCUS 0x4

typedef enum Focus
{
	FOCUS_NONE,	   /* stacks need no frame in focus */
	FOCUS_STACKS,  /* those without one are dropped */
	FOCUS_SHARES,  /* or lose their frames, and so keep their weight */
	FOCUS_CALLEES, /* they are dropped, and the others begin at their outermost
					  such frame */
	FOCUS_CALLERS  /* or end there; these two allow no other flag */
} Focus;

/* A zeroed rule changes nothing. */
typedef struct StackRule
{
	/*
	 * Called once for each frame.  It may change the frame, whose strings are
	 * in p, and returns FRAME_ flags.
	 */
	uint32 (*judge)(Profile *p, Frame *frame, void *state);
	void *state;
	Focus focus;

	/*
	 * If set, it replaces the judge and the focus, and may make several frames
	 * of one.  It is given a stack and a frame of p, and returns that stack
	 * with the new frames below it.  Only map_stacks() can apply such a rule.
	 */
	uint32 (*expand)(Profile *p, uint32 stack, uint32 frame, void *state);
} StackRule;

typedef struct StackMap
{
	const Profile *from;
	Profile *to;
	bool details; /* whether frames keep what a merge drops */
	StackRule rule;

	Memo strings;
	Memo frames;
	Memo nodes;
	VECTOR(uint32) path;
} StackMap;

extern StackMap *stack_map_create(const Profile *from, Profile *to,
								  bool details, StackRule rule);

/* A map that changes nothing. */
static inline StackMap *
stack_map_copying(const Profile *from, Profile *to)
{
	return stack_map_create(from, to, true, (StackRule){0});
}

extern void stack_map_free(StackMap *map);

extern StringId map_string(StackMap *map, StringId id);

/* Applies the rule to a frame, and returns its number in the target. */
extern uint32 map_frame(StackMap *map, uint32 frame);

/*
 * Maps each of the stacks.  DROPPED stays DROPPED.  The input and output may be
 * the same array.
 */
extern void map_stacks(StackMap *map, const uint32 *stacks, uint32 count,
					   uint32 *mapped);

/*
 * Applies the rule to an outline of the source's frames, which must own its
 * arrays.  It then has the target's frames.  No weight may be negative. Returns
 * true if more than the frames may have changed, and only outline_pruned() can
 * then read it.
 */
extern bool map_outline(StackMap *map, Outline *outline);

/*
 * Replaces the stacks that the rule would drop or empty by what they become, so
 * that mapping them adds no nodes to the target.  This is a pass over the
 * source's whole tree.
 */
extern void drop_stacks(StackMap *map, uint32 *stacks, uint32 count);

#endif
