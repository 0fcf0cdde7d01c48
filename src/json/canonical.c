/*
 * canonical.c
 *		Rewrites JSON in its canonical form.
 *
 * Sorting an object's members by moving their text would copy a nested value
 * once for each level above it.  Instead the text is written once, in the
 * order of the input, and cut into a linked list of pieces at the members'
 * boundaries.  Sorting relinks the pieces, and one last pass joins them.
 */
#include "json/canonical.h"

#include "base/decimal.h"
#include "json/writer.h"

typedef struct TextPiece
{
	uint32 start;
	uint32 end;
	uint32 next;
} TextPiece;

/* A member's text is ,"key":value and runs from its first piece to its last. */
typedef struct ObjectMember
{
	uint32 key_start;
	uint32 key_length;
	uint32 first;
	uint32 last;
} ObjectMember;

typedef struct OpenObject
{
	uint32 brace; /* the piece that ends with its "{" */
	uint32 first_member;
} OpenObject;

typedef struct Rewriter
{
	StringInfoData text;
	VECTOR(TextPiece) pieces;
	VECTOR(ObjectMember) members; /* of all open objects */
	VECTOR(OpenObject) objects;
} Rewriter;

/* Ends the current piece and begins the next.  Returns the one that ended. */
static uint32
cut(Rewriter *r)
{
	uint32 ended = r->pieces.count - 1;

	r->pieces.items[ended].end = r->text.len;
	r->pieces.items[ended].next = ended + 1;
	VECTOR_PUSH(r->pieces) = (TextPiece){.start = r->text.len};
	return ended;
}

static Str
member_key(const Rewriter *r, uint32 member)
{
	const ObjectMember *m = &r->members.items[member];

	return (Str){r->text.data + m->key_start, m->key_length};
}

static int
compare_members(uint32 a, uint32 b, const void *arg)
{
	int order = str_compare(member_key(arg, a), member_key(arg, b));

	return order != 0 ? order : COMPARE(a, b);
}

static void
close_object(Rewriter *r)
{
	OpenObject object = r->objects.items[--r->objects.count];
	uint32 count = r->members.count - object.first_member;
	uint32 *order = new_array(uint32, count);
	uint32 tail = object.brace;

	for (uint32 i = 0; i < count; i++)
		order[i] = object.first_member + i;
	sort_ids(order, count, compare_members, r);
	for (uint32 i = 0; i < count; i++)
	{
		const ObjectMember *member = &r->members.items[order[i]];

		if (i + 1 < count &&
			str_equal(member_key(r, order[i]), member_key(r, order[i + 1])))
			continue;
		/* The first member goes without its comma. */
		if (tail == object.brace)
			r->pieces.items[member->first].start++;
		r->pieces.items[tail].next = member->first;
		tail = member->last;
	}
	r->pieces.items[tail].next = r->pieces.count - 1;
	r->members.count = object.first_member;
	appendStringInfoChar(&r->text, '}');
	pfree(order);
}

/* Moves to the innermost container's next value, or closes the container. */
static bool
next_value(Rewriter *r, JsonCursor *c)
{
	bool first = json_before_first_item(c);
	uint32 start;

	if (json_in_array(c))
	{
		bool more = json_next_element(c);

		if (!more || !first)
			appendStringInfoChar(&r->text, more ? ',' : ']');
		return more;
	}
	if (!first)
		VECTOR_LAST(r->members).last = cut(r);
	if (!json_next_key(c))
	{
		close_object(r);
		return false;
	}
	appendStringInfoChar(&r->text, ',');
	start = r->text.len + 1;
	json_append_quoted(&r->text, json_key(c));
	VECTOR_PUSH(r->members) =
		(ObjectMember){.key_start = start,
					   .key_length = r->text.len - 1 - start,
					   .first = r->pieces.count - 1};
	appendStringInfoChar(&r->text, ':');
	return true;
}

static void
begin_value(Rewriter *r, JsonCursor *c)
{
	OpenObject object = {.first_member = r->members.count};

	switch (json_peek(c))
	{
		case TOKEN_OBJECT_START:
			json_enter_object(c);
			appendStringInfoChar(&r->text, '{');
			object.brace = cut(r);
			VECTOR_PUSH(r->objects) = object;
			break;
		case TOKEN_ARRAY_START:
			json_enter_array(c);
			appendStringInfoChar(&r->text, '[');
			break;
		case TOKEN_STRING:
			json_append_quoted(&r->text, json_read_string(c));
			break;
		case TOKEN_NUMBER:
			if (!decimal_append_canonical(&r->text, json_read_text(c)))
				json_fail(c, "the number is out of range");
			break;
		default:
			append_str(&r->text, json_skip(c));
	}
}

void
json_append_canonical(StringInfo out, JsonCursor *c)
{
	uint32 depth = json_depth(c);
	Rewriter r = {0};

	initStringInfo(&r.text);
	VECTOR_PUSH(r.pieces) = (TextPiece){0};
	do
	{
		begin_value(&r, c);

		/* A number such as 1e300 grows. */
		check_limit(r.text.len, MAX_UNPACKED_BYTES,
					"size in bytes of labels and metadata");
		while (json_depth(c) > depth && !next_value(&r, c))
			continue;
	} while (json_depth(c) > depth);
	cut(&r);

	for (uint32 i = 0; i < r.pieces.count - 1; i = r.pieces.items[i].next)
	{
		const TextPiece *piece = &r.pieces.items[i];

		append_str(
			out, (Str){r.text.data + piece->start, piece->end - piece->start});
	}
	pfree(r.text.data);
	VECTOR_FREE(r.pieces);
	VECTOR_FREE(r.members);
	VECTOR_FREE(r.objects);
}
