/*
 * v8/nodes.c
 *		V8's call tree: nodes with ids, made into stacks.
 */
#include "formats/v8/nodes.h"

#include "formats/sentry/frame.h"

/* In place of a stack. */
#define UNVISITED NOT_FOUND
#define ON_PATH (NOT_FOUND - 1)

/* A node whose object has begun.  Its id may come after its children. */
typedef struct OpenNode
{
	V8Node node;
	bool has_id;
	uint32 first_child; /* in V8NodeReader.children */
} OpenNode;

typedef struct V8NodeReader
{
	V8Nodes *nodes;
	JsonCursor *c;
	VECTOR(OpenNode) open;
	VECTOR(uint32) children; /* of all open nodes */
} V8NodeReader;

uint32
v8_node_number(V8Nodes *nodes, int64 id)
{
	uint32 *number = idmap_slot(&nodes->numbers, (uint64) id);

	if (*number == NOT_FOUND)
	{
		check_limit(nodes->list.count + 1, MAX_ITEMS, "number of nodes");
		*number = nodes->list.count;
		VECTOR_PUSH(nodes->list) =
			(V8Node){.id = id, .parent = NOT_FOUND, .stack = UNVISITED};
	}
	return *number;
}

static int32
read_position(JsonCursor *c)
{
	int64 position = json_read_integer(c);

	if (position >= PG_INT32_MAX)
		json_fail(c, "%lld is out of range", (long long) position);
	return (int32) Max(position, V8_NO_POSITION);
}

/* Reads the member at the cursor, if it is one of a frame's fields. */
static bool
read_frame_field(Profile *p, JsonCursor *c, Frame *frame)
{
	if (json_key_is(c, "functionName"))
		frame->name = profile_name(p, json_read_string(c));
	else if (json_key_is(c, "url"))
		frame->file = profile_name(p, json_read_string(c));
	else if (json_key_is(c, "lineNumber"))
		frame->line = read_position(c);
	else if (json_key_is(c, "columnNumber"))
		frame->column = read_position(c);
	else
		return false;
	return true;
}

static Frame
read_call_frame(V8Nodes *nodes, JsonCursor *c)
{
	Frame frame = {.line = V8_NO_POSITION, .column = V8_NO_POSITION};

	json_enter_object(c);
	while (json_next_key(c))
	{
		Str key = json_key(c);

		if (json_accept_null(c) || read_frame_field(nodes->profile, c, &frame))
			continue;
		if (is_sentry_frame_key(key))
			key = str_of(psprintf("v8_%s", str_for_message(key)));
		json_object_take_as(&nodes->attributes, key, c);
	}
	frame.attributes = profile_object(nodes->profile, &nodes->attributes);
	return frame;
}

static void
read_node_member(V8NodeReader *r)
{
	OpenNode *open = &VECTOR_LAST(r->open);
	V8Node *node = &open->node;
	JsonCursor *c = r->c;

	if (json_accept_null(c))
		return;
	if (json_key_is(c, "id"))
	{
		node->id = json_read_integer(c);
		open->has_id = true;
	}
	else if (json_key_is(c, "callFrame"))
	{
		node->frame = read_call_frame(r->nodes, c);
		node->flat = false;
	}
	else if (json_key_is(c, "parent"))
		node->parent = v8_node_number(r->nodes, json_read_integer(c));
	else if (json_key_is(c, "children"))
		json_enter_array(c);
	else if (json_key_is(c, "hitCount"))
	{
		node->hits = json_read_integer(c);
		if (node->hits < 0)
			json_fail(c, "the count is negative");
	}
	else if (json_key_is(c, "selfSize"))
		json_fail(c, "this is a heap profile, not a CPU profile");
	else if (!node->flat ||
			 !read_frame_field(r->nodes->profile, c, &node->frame))
		json_skip(c);
}

static void
open_node(V8NodeReader *r)
{
	json_enter_object(r->c);
	VECTOR_PUSH(r->open) = (OpenNode){
		.node = {.parent = NOT_FOUND,
				 .flat = true,
				 .frame = {.line = V8_NO_POSITION, .column = V8_NO_POSITION}},
		.first_child = r->children.count};
}

static void
set_parent(const V8NodeReader *r, uint32 number, uint32 parent)
{
	V8Node *node = &r->nodes->list.items[number];

	if (node->parent != NOT_FOUND && node->parent != parent)
		json_fail(r->c, "node %lld has two parents", (long long) node->id);
	node->parent = parent;
}

static void
close_node(V8NodeReader *r)
{
	OpenNode open = r->open.items[--r->open.count];
	uint32 number;
	V8Node *node;

	if (!open.has_id)
		json_fail(r->c, "the node has no \"id\"");
	number = v8_node_number(r->nodes, open.node.id);
	node = &r->nodes->list.items[number];
	if (node->defined &&
		memcmp(&node->frame, &open.node.frame, sizeof(Frame)) != 0)
		json_fail(r->c, "two different nodes have the id %lld",
				  (long long) node->id);
	node->defined = true;
	node->flat = open.node.flat;
	node->frame = open.node.frame;
	node->hits = open.node.hits;

	if (open.node.parent != NOT_FOUND)
		set_parent(r, number, open.node.parent);
	while (r->children.count > open.first_child)
		set_parent(r, r->children.items[--r->children.count], number);
	VECTOR_PUSH(r->children) = number;
}

void
v8_read_node(V8Nodes *nodes, JsonCursor *c)
{
	V8NodeReader r = {nodes, c};

	open_node(&r);
	while (r.open.count > 0)
	{
		if (!json_in_array(c))
		{
			if (json_next_key(c))
				read_node_member(&r);
			else
				close_node(&r);
		}
		else if (json_next_element(c))
		{
			/* A child is an id or, in the old form, the node itself. */
			if (json_peek(c) == TOKEN_OBJECT_START)
				open_node(&r);
			else
				VECTOR_PUSH(r.children) =
					v8_node_number(nodes, json_read_integer(c));
			check_limit(r.children.count, MAX_ITEMS, "number of nodes");
		}
	}
	VECTOR_FREE(r.open);
	VECTOR_FREE(r.children);
}

static bool
is_root(const V8Nodes *nodes, const V8Node *node)
{
	return (node->parent == NOT_FOUND ||
			!nodes->list.items[node->parent].defined) &&
		   str_equal(string_at(nodes->profile, node->frame.name), V8_ROOT_NAME);
}

bool
v8_has_root(const V8Nodes *nodes)
{
	for (uint32 i = 0; i < nodes->list.count; i++)
	{
		if (nodes->list.items[i].defined &&
			nodes->list.items[i].parent == NOT_FOUND)
			return true;
	}
	return false;
}

/*
 * A callFrame counts lines and columns from 0.  The old form mostly counts from
 * 1, and which it does shows in the root: having no line, it has the number
 * before the first.
 */
static bool
flat_nodes_count_from_one(const V8Nodes *nodes)
{
	for (uint32 i = 0; i < nodes->list.count; i++)
	{
		const V8Node *node = &nodes->list.items[i];

		if (node->flat && is_root(nodes, node))
			return node->frame.line == 0;
	}
	return false;
}

static uint32
make_stack(const V8Nodes *nodes, const V8Node *node, bool flat_from_one)
{
	int32 shift = node->flat && flat_from_one ? 0 : 1;
	Frame frame = node->frame;
	uint32 caller = ROOT;

	if (!node->defined || is_root(nodes, node))
		return ROOT;
	if (node->parent != NOT_FOUND)
		caller = nodes->list.items[node->parent].stack;
	frame.line = Max(frame.line + shift, 0);
	frame.column = Max(frame.column + shift, 0);
	return profile_call(nodes->profile, caller,
						profile_frame(nodes->profile, frame));
}

void
v8_make_stacks(V8Nodes *nodes, const char *place)
{
	bool flat_from_one = flat_nodes_count_from_one(nodes);
	V8Node *list = nodes->list.items;
	VECTOR(uint32) path = {0};

	for (uint32 i = 0; i < nodes->list.count; i++)
	{
		uint32 n = i;

		/* Climb to a node that has its stack, then build on the way down. */
		for (; n != NOT_FOUND && list[n].stack == UNVISITED; n = list[n].parent)
		{
			CHECK_FOR_INTERRUPTS();
			list[n].stack = ON_PATH;
			VECTOR_PUSH(path) = n;
		}
		if (n != NOT_FOUND && list[n].stack == ON_PATH)
			input_error(ERRCODE_INVALID_TEXT_REPRESENTATION,
						format_name(nodes->profile->format), place,
						"node %lld is its own ancestor",
						(long long) list[n].id);
		while (path.count > 0)
		{
			V8Node *node = &list[path.items[--path.count]];

			node->stack = make_stack(nodes, node, flat_from_one);
		}
	}
	VECTOR_FREE(path);
}
