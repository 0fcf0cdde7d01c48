/*
 * members.h
 *		The nodes of outlines for which one node of a call tree stands.
 *
 * These are its members.  Opening the node moves each of them a level further,
 * and sorts them into its children by group.  The outlines are far larger than
 * the processor's cache, so most of the time goes into fetching their nodes.
 * Each loop over members therefore has no branch that depends on what it
 * fetches, and many fetches are under way at once.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_MEMBERS_H
#define PROFILE_ANALYSIS_GRAPH_MEMBERS_H

#include "analysis/graph/calltree.h"

typedef struct Members
{
	union Member *items;
	uint32 count;
} Members;

/* A child of the node that was opened. */
typedef struct Branch
{
	uint32 group;
	Weights total;
	Members members;
} Branch;

typedef VECTOR(Branch) Branches;

typedef struct Opener Opener;

/*
 * Prepares to open the nodes of a call tree that has all its groups.  If it is
 * inverted, this overwrites the nodes of the stacks.
 */
extern Opener *opener_create(const CallTree *t, Packed *stacks, bool inverted);

/* The members of the root.  Call it once. */
extern Members root_members(Opener *o);

/*
 * The children of a node that has this group, which is NOT_FOUND for the root.
 * They are valid until the next call.  The node's members are used up.
 */
extern Branches open_members(Opener *o, Members members, uint32 group);

#endif
