/*
 * stack_map.h
 *		Carries stacks into another profile, or within one, under a rule.
 *
 * Copying, filtering by name, renaming and cutting at a function are all this
 * one walk.  Only the stacks that are asked for are carried, and what became of
 * each string, frame and node is remembered.  So a map that lives as long as
 * the profiles do pays for each once, however many rows share it.
 *
 * Keep the memory context of the target profile current while mapping.
 */
#ifndef PROFILE_STACK_MAP_H
#define PROFILE_STACK_MAP_H

#include "base/memo.h"
#include "model/profile.h"

/* What a stack becomes if it is not kept. */
#define DROPPED NOT_FOUND

/* What a rule may say of a frame.  These combine. */
#define FRAME_HIDDEN 0x1  /* it leaves its stacks */
#define FRAME_IGNORED 0x2 /* its stacks are dropped */
#define FRAME_IN_FOCUS 0x4

typedef enum Focus
{
	FOCUS_NONE,	   /* stacks need no frame in focus */
	FOCUS_STACKS,  /* those without one are dropped */
	FOCUS_CALLEES, /* and the others begin at their outermost such frame */
	FOCUS_CALLERS  /* or end there */
} Focus;

/* Zeroed, it changes nothing. */
typedef struct StackRule
{
	/* Is asked once of each frame, and may change it.  Its strings are p's. */
	uint32 (*judge)(Profile *p, Frame *frame, void *state);
	void *state;
	Focus focus;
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

/* The number in the target of a frame, as the rule leaves it. */
extern uint32 map_frame(StackMap *map, uint32 frame);

/* Writes what each stack becomes.  DROPPED stays so.  The arrays may be one. */
extern void map_stacks(StackMap *map, const uint32 *stacks, uint32 count,
					   uint32 *mapped);

#endif
