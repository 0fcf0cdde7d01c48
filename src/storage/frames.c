/*
 * frames.c
 *		The three sections that hold frames.
 *
 * Frames come sorted by file, module and name, so each states only what
 * differs from the one before.  The text goes into one section and the numbers
 * into another, which compress better apart; the third has what a merge drops.
 */
#include "storage/frames.h"

/*
 * Flags in the first byte of a frame's details.  The stand-in bits of
 * model/profile.h take the low four.
 */
#define ABS_PATH_WHOLE 0x10
#define ABS_PATH_PREFIX 0x20
#define HAS_ATTRIBUTES 0x40

/* Front coding: how much of the previous string is kept, then the rest. */
static void
put_after(StringInfo names, StringInfo frames, Str previous, Str s)
{
	size_t shorter = Min(previous.len, s.len);
	size_t kept = 0;

	while (kept + sizeof(uint64) <= shorter &&
		   memcmp(previous.data + kept, s.data + kept, sizeof(uint64)) == 0)
		kept += sizeof(uint64);
	while (kept < shorter && previous.data[kept] == s.data[kept])
		kept++;
	put_uint(frames, kept);
	if (kept < s.len)
		append_str(names, (Str){s.data + kept, s.len - kept});
	appendStringInfoCharMacro(names, '\0');
}

static void
put_frame(StringInfo names, StringInfo frames, const Profile *p,
		  const Frame *previous, const Frame *frame, char *scratch)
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
	put_uint(frames,
			 flags & NEW_FUNCTION ? frame->line : frame->line - previous->line);
	if (flags & HAS_COLUMN)
		put_uint(frames, frame->column);
}

static bool
has_details(const Frame *frame)
{
	return frame->stand_ins != 0 || frame->abs_path != NO_STRING ||
		   frame->attributes != NO_STRING;
}

static bool
has_same_details(const Frame *a, const Frame *b)
{
	return a->file == b->file && a->abs_path == b->abs_path &&
		   a->stand_ins == b->stand_ins && a->attributes == b->attributes;
}

static void
spell_details(StringInfo out, WrittenStrings *written, const Profile *p,
			  const Frame *frame)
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
		put_recurring(out, written, p, frame->abs_path, path.len);
	if (flags & HAS_ATTRIBUTES)
		put_recurring(out, written, p, frame->attributes,
					  string_at(p, frame->attributes).len);
}

/*
 * The last frame whose details introduced no new string, and the position of
 * their bytes in the output.
 */
typedef struct LastDetails
{
	const Frame *frame;
	int offset;
	int size;
} LastDetails;

/*
 * The frames of a file mostly have the same details, so the previous frame's
 * bytes can often be copied.
 */
static void
put_details(StringInfo out, WrittenStrings *written, const Profile *p,
			const Frame *frame, LastDetails *last)
{
	uint32 known = written->texts.keys.count;
	int offset = out->len;

	if (last->frame && has_same_details(last->frame, frame))
	{
		for (int i = 0; i < last->size; i++)
			appendStringInfoCharMacro(out, out->data[last->offset + i]);
		return;
	}
	spell_details(out, written, p, frame);
	if (written->texts.keys.count == known)
		*last = (LastDetails){frame, offset, out->len - offset};
}

void
put_frames(StringInfo names, StringInfo frames, StringInfo details,
		   const CanonicalOrder *order)
{
	const Profile *p = order->lender ? order->lender : order->profile;
	const Frame *previous = &(Frame){0};
	bool any_details = false;
	char *scratch = palloc(MAX_NAME_BYTES);
	WrittenStrings written = {0};
	LastDetails last = {0};

	for (uint32 i = 0; i < order->frames.count; i++)
	{
		const Frame *frame = frame_at(p, order->frames.ids[i]);

		CHECK_FOR_INTERRUPTS();
		put_frame(names, frames, p, previous, frame, scratch);
		put_details(details, &written, p, frame, &last);
		any_details |= has_details(frame);
		previous = frame;
	}
	pfree(scratch);
	if (!any_details)
		resetStringInfo(details);
}

/*
 * A merge spends most of its time on cache misses in the hash tables, so frames
 * are decoded in batches: first all their strings are interned, then all the
 * frames.  Until then, a frame's string fields hold slot numbers within the
 * batch.  The first few slots are strings that are interned already.
 */
typedef enum Slot
{
	SLOT_NONE = NO_STRING,
	SLOT_FILE, /* the strings of the previous batch's last frame */
	SLOT_MODULE,
	SLOT_NAME,
	FIRST_NEW_SLOT
} Slot;

#define BATCH_SLOTS (FIRST_NEW_SLOT + 3 * FRAME_BATCH)

/*
 * A batch ends once its text is longer than MAX_NAME_BYTES.  Its last frame can
 * add up to three more names.
 */
#define BATCH_TEXT_BYTES (4 * MAX_NAME_BYTES)

typedef struct JoinedPath
{
	StringId prefix;
	StringId file;
	StringId whole;
} JoinedPath;

typedef struct FrameDecoder
{
	Profile *into;
	ByteReader names;
	ByteReader frames;
	ByteReader details;
	EarlierStrings earlier;
	JoinedPath path; /* cache for join_path() */

	Frame last; /* as interned */
	Str slots[BATCH_SLOTS];
	uint32 slot_count;
	char *text;
	size_t text_size;
} FrameDecoder;

/* Spells a name out after the batch's text. */
static Str
join(FrameDecoder *d, Spelling spelling)
{
	return spell_out(spelling, d->text + d->text_size);
}

static uint32
add_slot(FrameDecoder *d, Str spelled_out)
{
	if (spelled_out.len == 0)
		return SLOT_NONE;
	d->text_size += spelled_out.len;
	d->slots[d->slot_count] = spelled_out;
	return d->slot_count++;
}

static uint32
get_after(FrameDecoder *d, uint32 previous)
{
	return add_slot(
		d, join(d, get_spelling(&d->names, &d->frames, d->slots[previous])));
}

static Frame
get_frame(FrameDecoder *d, Frame previous)
{
	uint32 flags = get_below(&d->frames, FLAGS_BOUND, "frame");
	Frame frame = {previous.name, previous.file, previous.module, previous.line,
				   .in_app = flags & IN_APP_MASK};

	if (flags & NEW_FILE)
		frame.file = get_after(d, frame.file);
	if (flags & NEW_MODULE)
		frame.module = get_after(d, frame.module);
	else if (flags & MODULE_OF_FILE)
		frame.module = add_slot(
			d, python_module(d->slots[frame.file], d->text + d->text_size));
	if (flags & NEW_NAME)
		frame.name = get_after(d, frame.name);
	get_position(&d->frames, flags, &frame);
	corrupt_unless(frame.name != SLOT_NONE && frame.in_app <= IN_APP_YES,
				   "frame");
	return frame;
}

/* Frames are sorted by file, so the previous result can mostly be reused. */
static StringId
join_path(FrameDecoder *d, StringId prefix, StringId file)
{
	Profile *p = d->into;

	if (prefix != d->path.prefix || file != d->path.file)
		d->path = (JoinedPath){
			prefix, file,
			profile_name(p, join(d, (Spelling){string_at(p, prefix),
											   string_at(p, file)}))};
	return d->path.whole;
}

static void
get_details(FrameDecoder *d, Frame *frame)
{
	uint32 flags = get_below(&d->details, FLAGS_BOUND, "frame details");
	Profile *p = d->into;

	frame->stand_ins = flags & ALL_STAND_INS;
	if (flags & (ABS_PATH_WHOLE | ABS_PATH_PREFIX))
		frame->abs_path = get_recurring(&d->details, &d->earlier, p, true);
	if (flags & ABS_PATH_PREFIX)
		frame->abs_path = join_path(d, frame->abs_path, frame->file);
	if (flags & HAS_ATTRIBUTES)
		frame->attributes = get_recurring(&d->details, &d->earlier, p, false);
}

/* Decodes some of the frames that are left, and returns how many. */
static uint32
get_batch(FrameDecoder *d, uint32 left, uint32 *numbers)
{
	StringId ids[BATCH_SLOTS] = {NO_STRING, d->last.file, d->last.module,
								 d->last.name};
	Frame frame = {d->last.name == NO_STRING ? SLOT_NONE : SLOT_NAME, SLOT_FILE,
				   SLOT_MODULE, d->last.line};
	Frame batch[FRAME_BATCH];
	uint32 count = 0;

	for (d->slot_count = 0; d->slot_count < FIRST_NEW_SLOT; d->slot_count++)
		d->slots[d->slot_count] = string_at(d->into, ids[d->slot_count]);
	do
		batch[count++] = frame = get_frame(d, frame);
	while (count < left && count < FRAME_BATCH &&
		   d->text_size <= MAX_NAME_BYTES);
	profile_string_batch(d->into, d->slots + FIRST_NEW_SLOT,
						 d->slot_count - FIRST_NEW_SLOT, ids + FIRST_NEW_SLOT);
	d->text_size = 0;

	for (uint32 i = 0; i < count; i++)
	{
		batch[i].name = ids[batch[i].name];
		batch[i].file = ids[batch[i].file];
		batch[i].module = ids[batch[i].module];
		if (d->details.end != NULL)
			get_details(d, &batch[i]);
	}
	profile_frame_batch(d->into, batch, count, numbers);
	d->last = batch[count - 1];
	return count;
}

uint32 *
get_frames(const Stored *stored, Profile *into, bool with_details)
{
	Str names = unpack_section(stored, SECTION_NAMES);
	Str frames = unpack_section(stored, SECTION_FRAMES);
	static char text[BATCH_TEXT_BYTES]; /* too large to allocate for each row */
	FrameDecoder d = {into, byte_reader(names), byte_reader(frames),
					  .text = text};
	Str details = NO_STR;
	uint32 *numbers;

	if (with_details && stored->sections[SECTION_FRAME_DETAILS].size > 0)
	{
		details = unpack_section(stored, SECTION_FRAME_DETAILS);
		d.details = byte_reader(details);
	}
	corrupt_unless(stored->frames <= frames.len, "count of frames");
	numbers = palloc(stored->frames * sizeof(uint32));
	for (uint32 done = 0; done < stored->frames;)
	{
		CHECK_FOR_INTERRUPTS();
		done += get_batch(&d, stored->frames - done, numbers + done);
	}
	corrupt_unless(d.names.at == d.names.end && d.frames.at == d.frames.end &&
					   d.details.at == d.details.end,
				   "end of frames");
	str_free(names);
	str_free(frames);
	if (details.data)
		str_free(details);
	VECTOR_FREE(d.earlier);
	return numbers;
}
