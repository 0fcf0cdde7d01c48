/*
 * v8/stack_frames.c
 *		A trace's own table of stacks, which React Native's Hermes writes.
 */
#include "formats/v8/stack_frames.h"

#include "base/decimal.h"

uint32
stack_frame_number(V8Nodes *nodes, Str id)
{
	int64 number;
	bool exact;

	/* An id is a key here but a number in "sf".  It may be any text, too. */
	if (!decimal_to_int64(id, 0, &number, &exact) || !exact || number < 0)
		number = -1 - (int64) profile_name(nodes->profile, id);
	return v8_node_number(nodes, number);
}

/* Cuts ":12" off the end.  A node counts lines and columns from 0. */
static bool
cut_position(Str *text, int32 *position)
{
	size_t start = text->len;
	int64 number;

	while (start > 0 && isdigit((unsigned char) text->data[start - 1]))
		start--;
	if (start == 0 || text->data[start - 1] != ':' ||
		!decimal_to_int64((Str){text->data + start, text->len - start}, 0,
						  &number, NULL) ||
		number > PG_INT32_MAX)
		return false;
	text->len = start - 1;
	*position = (int32) number - 1;
	return true;
}

/* With debugging information, a name is "function(file:line:column)". */
static Frame
frame_named(Profile *p, Str name)
{
	const char *open =
		str_ends_with(name, STR(")")) ? memchr(name.data, '(', name.len) : NULL;
	Frame frame = {0};

	if (open != NULL)
	{
		Str file = {open + 1, name.data + name.len - open - 2};

		if (cut_position(&file, &frame.column) &&
			cut_position(&file, &frame.line))
		{
			frame.name = profile_name(p, (Str){name.data, open - name.data});
			frame.file = profile_name(p, file);
			return frame;
		}
	}

	/* Under V8's name for it, the root is not made a frame. */
	if (str_equal(name, STR("[root]")))
		name = V8_ROOT_NAME;
	return (Frame){.name = profile_name(p, name),
				   .line = V8_NO_POSITION,
				   .column = V8_NO_POSITION};
}

static void
read_entry(V8Nodes *nodes, JsonCursor *c)
{
	uint32 number = stack_frame_number(nodes, json_key(c));
	Frame frame = frame_named(nodes->profile, NO_STR);
	uint32 parent = NOT_FOUND;
	V8Node *node;

	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_accept_null(c))
			continue;
		if (json_key_is(c, "name"))
			frame = frame_named(nodes->profile, json_read_string(c));
		else if (json_key_is(c, "parent"))
			parent = stack_frame_number(nodes, json_read_text(c));
		else
			json_skip(c);
	}
	node = &nodes->list.items[number];
	if (node->defined)
		json_fail(c, "another frame has this id");
	node->defined = true;
	node->frame = frame;
	node->parent = parent;
}

void
read_stack_frames(V8Nodes *nodes, Str table)
{
	JsonCursor *c =
		json_open(table, format_name(nodes->profile->format), "$.stackFrames");

	json_enter_object(c);
	while (json_next_key(c))
		read_entry(nodes, c);
	json_close(c);
}
