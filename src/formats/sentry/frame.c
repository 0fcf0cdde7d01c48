/*
 * sentry/frame.c
 *		One frame of Sentry's sample format.
 *
 * Several keys can supply each field of a Frame.  Whatever no field takes stays
 * as an attribute: unknown keys, the keys that lost, and blanks such as
 * "function": "" or "lineno": null.  So the frame comes back as it was sent.
 */
#include "formats/sentry/frame.h"

#include "formats/fields.h"

/* An alias directly follows the key that it stands for. */
typedef enum FrameKey
{
	KEY_FUNCTION,
	KEY_NAME,
	KEY_FILENAME,
	KEY_FILE,
	KEY_ABS_PATH,
	KEY_MODULE,
	KEY_PACKAGE,
	KEY_ADDRESS,
	KEY_LINENO,
	KEY_LINE,
	KEY_COLNO,
	KEY_COLUMN,
	KEY_IN_APP,
	KEY_COUNT
} FrameKey;

static const Str frame_keys[KEY_COUNT] = {
	[KEY_FUNCTION] = STR_INIT("function"),
	[KEY_NAME] = STR_INIT("name"),
	[KEY_FILENAME] = STR_INIT("filename"),
	[KEY_FILE] = STR_INIT("file"),
	[KEY_ABS_PATH] = STR_INIT("abs_path"),
	[KEY_MODULE] = STR_INIT("module"),
	[KEY_PACKAGE] = STR_INIT("package"),
	[KEY_ADDRESS] = STR_INIT("instruction_addr"),
	[KEY_LINENO] = STR_INIT("lineno"),
	[KEY_LINE] = STR_INIT("line"),
	[KEY_COLNO] = STR_INIT("colno"),
	[KEY_COLUMN] = STR_INIT("column"),
	[KEY_IN_APP] = STR_INIT("in_app"),
};

typedef struct FrameMembers
{
	uint32 untaken;			  /* a bit for each key that is present */
	uint32 values[KEY_COUNT]; /* as in a Frame; 0 if absent or blank */
	Str written[KEY_COUNT];
	StringId last_name; /* the one that was read last */
} FrameMembers;

/* Unrolled, each comparison is of constants. */
static inline FrameKey
find_key(Str key)
{
#pragma GCC unroll 16
	for (FrameKey found = 0; found < KEY_COUNT; found++)
	{
		if (str_equal(frame_keys[found], key))
			return found;
	}
	return KEY_COUNT;
}

bool
is_sentry_frame_key(Str key)
{
	return find_key(key) != KEY_COUNT;
}

/*
 * A file's path, module and name get consecutive ids when they are first seen.
 * So trying the id after the last one mostly saves a hash lookup.
 */
static StringId
read_name(JsonCursor *c, Profile *p, StringId *last)
{
	Str name = json_read_string(c);
	StringId next = *last + 1;
	bool is_next = *last != NO_STRING && next <= p->strings.keys.count &&
				   name.len <= MAX_NAME_BYTES &&
				   str_equal(string_at(p, next), name);

	*last = is_next ? next : profile_name(p, name);
	return *last;
}

static uint32
read_value(JsonCursor *c, Profile *p, FrameKey key, StringId *last_name)
{
	if (json_accept_null(c))
		return 0;
	if (key == KEY_IN_APP)
		return json_read_bool(c) ? IN_APP_YES : IN_APP_NO;
	if (key == KEY_ADDRESS)
		return profile_name(p, json_read_text(c));
	if (key < KEY_LINENO)
		return read_name(c, p, last_name);
	return position_or_unknown(json_read_integer(c));
}

static uint32
take(FrameMembers *members, FrameKey key)
{
	if (members->values[key] != 0)
		members->untaken &= ~(1U << key);
	return members->values[key];
}

/*
 * A value read from an alias is written back under the proper key, so a blank
 * value of that key is dropped.
 */
static uint32
take_or_alias(FrameMembers *members, FrameKey key)
{
	if (members->values[key] != 0 || members->values[key + 1] == 0)
		return take(members, key);
	members->untaken &= ~(1U << key);
	return take(members, key + 1);
}

static void
stand_in(Frame *frame, StringId *field, FrameMembers *members, FrameKey key,
		 uint16 flag)
{
	if (*field != NO_STRING)
		return;
	*field = take(members, key);
	if (*field != NO_STRING)
		frame->stand_ins |= flag;
}

uint32
read_sentry_frame(JsonCursor *c, Profile *p, JsonObject *attributes)
{
	FrameMembers members;
	Frame frame = {0};

	members.untaken = 0;
	members.last_name = NO_STRING;
	memset(members.values, 0, sizeof(members.values));
	json_enter_object(c);
	while (json_next_key(c))
	{
		FrameKey key = find_key(json_key(c));
		const char *start = json_position(c);

		if (key == KEY_COUNT)
		{
			json_object_take(attributes, c);
			continue;
		}
		members.values[key] = read_value(c, p, key, &members.last_name);
		members.written[key] = json_written_since(c, start);
		members.untaken |= 1U << key;
	}

	frame.name = take_or_alias(&members, KEY_FUNCTION);
	stand_in(&frame, &frame.name, &members, KEY_ADDRESS, NAME_IS_ADDRESS);
	frame.file = take_or_alias(&members, KEY_FILENAME);
	if (frame.file != NO_STRING)
		frame.abs_path = take(&members, KEY_ABS_PATH);
	stand_in(&frame, &frame.file, &members, KEY_ABS_PATH, FILE_IS_ABS_PATH);
	frame.module = take(&members, KEY_MODULE);
	stand_in(&frame, &frame.module, &members, KEY_PACKAGE, MODULE_IS_PACKAGE);
	frame.line = (int32) take_or_alias(&members, KEY_LINENO);
	frame.column = (int32) take_or_alias(&members, KEY_COLNO);
	frame.in_app = take(&members, KEY_IN_APP);

	for (FrameKey key = 0; members.untaken >> key != 0; key++)
	{
		if (members.untaken & (1U << key))
			json_object_add(attributes, frame_keys[key], members.written[key]);
	}
	frame.attributes = profile_object(p, attributes);
	return profile_frame(p, frame);
}
