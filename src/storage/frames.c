/*
 * frames.c
 *		The three sections that hold frames.
 *
 * Frames come sorted by file, module and name, so each states only what
 * differs from the one before.  The text goes into one section and the numbers
 * into another, which compress better apart; the third has what a merge drops.
 */
#include "storage/sections.h"

/* The first byte of a frame. */
#define IN_APP_MASK 0x03
#define NEW_FILE 0x04
#define NEW_MODULE 0x08
#define MODULE_OF_FILE 0x10
#define NEW_NAME 0x20
#define HAS_COLUMN 0x40

/* The first byte of its details, above the stand-ins. */
#define ABS_PATH_WHOLE 0x10
#define ABS_PATH_PREFIX 0x20
#define HAS_ATTRIBUTES 0x40

#define FLAGS_BOUND 0x80

/* Python's a.b for a/b.py or a/b/__init__.py; empty for other files. */
static Str
python_module(Str file, StringInfo buffer)
{
	Str package = STR("/__init__.py");
	Str suffix = str_ends_with(file, package) ? package : STR(".py");

	if (!str_ends_with(file, suffix))
		return NO_STR;
	resetStringInfo(buffer);
	append_str(buffer, (Str){file.data, file.len - suffix.len});
	for (int i = 0; i < buffer->len; i++)
	{
		if (buffer->data[i] == '/')
			buffer->data[i] = '.';
	}
	return str_of_buffer(buffer);
}

/* Front coding: how much of the previous string is kept, then the rest. */
static void
put_after(StringInfo names, StringInfo frames, Str previous, Str s)
{
	size_t kept = 0;

	while (kept < Min(previous.len, s.len) &&
		   previous.data[kept] == s.data[kept])
		kept++;
	put_uint(frames, kept);
	if (kept < s.len)
		append_str(names, (Str){s.data + kept, s.len - kept});
	appendStringInfoCharMacro(names, '\0');
}

static void
put_frame(StringInfo names, StringInfo frames, const Profile *p,
		  const Frame *previous, const Frame *frame, StringInfo scratch)
{
	Str file = string_at(p, frame->file);
	Str module = string_at(p, frame->module);
	uint32 flags = frame->in_app;

	if (frame->file != previous->file)
		flags |= NEW_FILE;
	if (frame->module != previous->module)
		flags |= str_equal(module, python_module(file, scratch))
					 ? MODULE_OF_FILE
					 : NEW_MODULE;
	if (frame->name != previous->name)
		flags |= NEW_NAME;
	if (frame->column != 0)
		flags |= HAS_COLUMN;

	put_uint(frames, flags);
	if (flags & NEW_FILE)
		put_after(names, frames, string_at(p, previous->file), file);
	if (flags & NEW_MODULE)
		put_after(names, frames, string_at(p, previous->module), module);
	if (flags & NEW_NAME)
		put_after(names, frames, string_at(p, previous->name),
				  string_at(p, frame->name));

	/* Within one function the lines ascend. */
	put_uint(frames, flags & (NEW_FILE | NEW_MODULE | MODULE_OF_FILE | NEW_NAME)
						 ? frame->line
						 : frame->line - previous->line);
	if (flags & HAS_COLUMN)
		put_uint(frames, frame->column);
}

static bool
has_details(const Frame *frame)
{
	return frame->stand_ins != 0 || frame->abs_path != NO_STRING ||
		   frame->attributes != NO_STRING;
}

static void
put_details(StringInfo out, Dict *earlier, const Profile *p, const Frame *frame)
{
	Str file = string_at(p, frame->file);
	Str path = string_at(p, frame->abs_path);
	uint32 flags = frame->stand_ins;

	if (path.len > 0)
		flags |= str_ends_with(path, file) ? ABS_PATH_PREFIX : ABS_PATH_WHOLE;
	if (frame->attributes != NO_STRING)
		flags |= HAS_ATTRIBUTES;
	put_uint(out, flags);
	if (flags & ABS_PATH_PREFIX)
		path.len -= file.len;
	if (frame->abs_path != NO_STRING)
		put_recurring(out, earlier, path);
	if (flags & HAS_ATTRIBUTES)
		put_recurring(out, earlier, string_at(p, frame->attributes));
}

void
put_frames(StringInfo names, StringInfo frames, StringInfo details,
		   const CanonicalOrder *order)
{
	const Profile *p = order->profile;
	const Frame *previous = &(Frame){0};
	bool any_details = false;
	StringInfoData scratch;
	Dict earlier = {0};

	initStringInfo(&scratch);
	for (uint32 i = 0; i < order->frames.count; i++)
	{
		const Frame *frame = frame_at(p, order->frames.ids[i]);

		CHECK_FOR_INTERRUPTS();
		put_frame(names, frames, p, previous, frame, &scratch);
		put_details(details, &earlier, p, frame);
		any_details |= has_details(frame);
		previous = frame;
	}
	if (!any_details)
		resetStringInfo(details);
}

typedef struct FrameDecoder
{
	Profile *into;
	ByteReader names;
	ByteReader frames;
	ByteReader details;
	EarlierStrings earlier;
	StringInfoData scratch;
} FrameDecoder;

static StringId
join(FrameDecoder *d, Str head, Str tail)
{
	if (head.len == 0)
		return profile_name(d->into, tail);
	resetStringInfo(&d->scratch);
	append_str(&d->scratch, head);
	append_str(&d->scratch, tail);
	return profile_name(d->into, str_of_buffer(&d->scratch));
}

static StringId
get_after(FrameDecoder *d, StringId previous)
{
	Str kept = string_at(d->into, previous);
	const uint8 *rest = d->names.at;
	const uint8 *end = memchr(rest, '\0', bytes_left(&d->names));

	kept.len = get_below(&d->frames, kept.len + 1, "shared prefix");
	require(end != NULL && end - rest <= MAX_NAME_BYTES, "name");
	d->names.at = end + 1;
	return join(d, kept, (Str){(const char *) rest, end - rest});
}

/* Changes the previous frame into the next. */
static void
get_frame(FrameDecoder *d, Frame *frame)
{
	uint32 flags = get_below(&d->frames, FLAGS_BOUND, "frame");

	if (flags & NEW_FILE)
		frame->file = get_after(d, frame->file);
	if (flags & NEW_MODULE)
		frame->module = get_after(d, frame->module);
	if (flags & MODULE_OF_FILE)
		frame->module =
			profile_name(d->into, python_module(string_at(d->into, frame->file),
												&d->scratch));
	if (flags & NEW_NAME)
		frame->name = get_after(d, frame->name);
	if (flags & (NEW_FILE | NEW_MODULE | MODULE_OF_FILE | NEW_NAME))
		frame->line = 0;

	frame->line += (int32) get_below(
		&d->frames, (uint64) (PG_INT32_MAX - frame->line) + 1, "line");
	frame->column = 0;
	if (flags & HAS_COLUMN)
		frame->column =
			(int32) get_below(&d->frames, (uint64) PG_INT32_MAX + 1, "column");
	frame->in_app = flags & IN_APP_MASK;
	require(frame->name != NO_STRING && frame->in_app <= IN_APP_YES, "frame");
}

static void
get_details(FrameDecoder *d, Frame *frame)
{
	uint32 flags = get_below(&d->details, FLAGS_BOUND, "frame details");

	frame->stand_ins = flags & ALL_STAND_INS;
	frame->abs_path = NO_STRING;
	frame->attributes = NO_STRING;
	if (flags & (ABS_PATH_WHOLE | ABS_PATH_PREFIX))
		frame->abs_path =
			get_recurring(&d->details, &d->earlier, d->into, true);
	if (flags & ABS_PATH_PREFIX)
		frame->abs_path = join(d, string_at(d->into, frame->abs_path),
							   string_at(d->into, frame->file));
	if (flags & HAS_ATTRIBUTES)
		frame->attributes =
			get_recurring(&d->details, &d->earlier, d->into, false);
}

uint32 *
get_frames(const Stored *stored, Profile *into, bool with_details)
{
	Str names = unpack_section(stored, SECTION_NAMES);
	Str frames = unpack_section(stored, SECTION_FRAMES);
	FrameDecoder d = {into, byte_reader(names), byte_reader(frames)};
	Frame frame = {0};
	uint32 *numbers;

	with_details &= stored->sections[SECTION_FRAME_DETAILS].size > 0;
	if (with_details)
		d.details = byte_reader(unpack_section(stored, SECTION_FRAME_DETAILS));
	require(stored->frames <= frames.len, "count of frames");
	numbers = palloc(stored->frames * sizeof(uint32));
	initStringInfo(&d.scratch);
	for (uint32 i = 0; i < stored->frames; i++)
	{
		CHECK_FOR_INTERRUPTS();
		get_frame(&d, &frame);
		if (with_details)
			get_details(&d, &frame);
		numbers[i] = profile_frame(into, frame);
	}
	require(d.names.at == d.names.end && d.frames.at == d.frames.end &&
				d.details.at == d.details.end,
			"end of frames");
	pfree(d.scratch.data);
	str_free(names);
	str_free(frames);
	return numbers;
}
