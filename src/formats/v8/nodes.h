/*
 * v8/nodes.h
 *		V8's call tree: nodes with ids, made into stacks.
 *
 * A node may name its parent or its children, and may be mentioned long before
 * it is defined, or never be.  So nodes are only collected at first, each under
 * a number of its own, and become stacks once all are known.
 */
#ifndef PROFILE_V8_NODES_H
#define PROFILE_V8_NODES_H

#include "model/profile.h"

#define V8_ROOT_NAME STR("(root)")

/* In place of a line or column that the file does not give. */
#define V8_NO_POSITION (-1)

typedef struct V8Node
{
	int64 id;
	int64 hits;
	uint32 parent; /* its number, or NOT_FOUND */
	uint32 stack;  /* set by v8_make_stacks() */
	bool defined;
	bool flat;	 /* of the old form, without a callFrame */
	Frame frame; /* with the line and column as the file has them */
} V8Node;

/* Initialize it with zeros, except for the profile. */
typedef struct V8Nodes
{
	Profile *profile;
	VECTOR(V8Node) list;
	IdMap numbers;
	JsonObject attributes; /* of the frame being read */
} V8Nodes;

/* The number of the node with this id, whether or not it is defined. */
extern uint32 v8_node_number(V8Nodes *nodes, int64 id);

/* Reads a node's definition, with any that are nested in it. */
extern void v8_read_node(V8Nodes *nodes, JsonCursor *c);

/* Whether some node is defined and has no parent. */
extern bool v8_has_root(const V8Nodes *nodes);

/*
 * Gives each node its stack.  That of "(root)" is empty, as is that of an
 * undefined node.  A cycle is an error at the given place.
 */
extern void v8_make_stacks(V8Nodes *nodes, const char *place);

#endif
