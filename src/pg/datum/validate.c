/*
 * validate.c
 *		Checks a stored value that comes from a client.
 *
 * The decoder is safe on any bytes.  But a table must also survive a dump and
 * restore, so this file checks that the free-form parts, such as metadata and
 * attributes, read back unchanged from the text form.
 */
#include "pg/datum/validate.h"

#include "base/scratch.h"
#include "formats/sentry/frame.h"
#include "formats/sentry/rules.h"
#include "formats/writer.h"
#include "storage/bytes.h"
#include "storage/dictionary.h"
#include "storage/thin.h"
#include "storage/thin_sum.h"

static void
validate_object(Profile *p, StringId object, const char *part)
{
	JsonCursor *c;
	JsonObject copy = {0};

	if (object == NO_STRING)
		return;
	c = json_open_object(string_at(p, object));
	while (json_next_key(c))
		json_object_take(&copy, c);
	json_close(c);
	corrupt_unless(profile_object(p, &copy) == object, part);
	pfree(copy.text.data);
}

static bool
has_member(Str object, Str key)
{
	return json_member(object, key).data != NULL;
}

static void
validate_meta(Profile *p)
{
	Str meta = string_at(p, p->meta);
	Str rest;

	validate_object(p, p->meta, "metadata");
	corrupt_unless(!has_member(meta, STR(EXTRA_KEY)), "metadata");
	rest = json_member(meta, STR("profile"));
	if (rest.data == NULL)
		return;
	corrupt_unless(str_starts_with(rest, STR("{\"")), "metadata");
	for (int part = 0; part < SENTRY_PART_COUNT; part++)
		corrupt_unless(!has_member(rest, str_of(sentry_part_keys[part])),
					   "metadata");
}

static StringId
placeholder(Profile *shapes, StringId id)
{
	return id == NO_STRING ? NO_STRING : profile_name(shapes, ANONYMOUS);
}

/*
 * Whether a frame survives the text form depends on its attributes and on which
 * fields it has, but not on the fields' values.  Many frames may share one long
 * name, so each frame is reduced to that shape, and each distinct shape is
 * checked once.
 */
static Frame
shape_of(Profile *shapes, const Profile *p, Frame frame, StringId *attributes)
{
	corrupt_unless(!(frame.stand_ins & NAME_IS_ABSENT) ||
					   str_equal(string_at(p, frame.name), ANONYMOUS),
				   "frame attributes");
	frame.name = placeholder(shapes, frame.name);
	frame.file = placeholder(shapes, frame.file);
	frame.module = placeholder(shapes, frame.module);
	frame.abs_path = placeholder(shapes, frame.abs_path);
	frame.line = Min(frame.line, 1);
	frame.column = Min(frame.column, 1);
	if (attributes[frame.attributes] == NO_STRING)
		attributes[frame.attributes] =
			profile_string(shapes, string_at(p, frame.attributes));
	frame.attributes = attributes[frame.attributes];
	return frame;
}

static void
validate_frames(const Profile *p)
{
	MemoryContext caller = begin_scratch("shapes of frames");
	Profile *shapes = profile_create(p->format, DETAIL_STACKS);
	StringId *copies = new_array(StringId, p->strings.keys.count + 1);
	StringInfo text = makeStringInfo();
	JsonObject attributes = {0};

	for (uint32 i = 0; i < p->frames.keys.count; i++)
	{
		Frame shape = shape_of(shapes, p, *frame_at(p, i), copies);
		uint32 known = shapes->frames.keys.count;
		JsonCursor *c;

		CHECK_FOR_INTERRUPTS();
		if (profile_frame(shapes, shape) < known)
			continue;
		validate_object(shapes, shape.attributes, "frame attributes");
		resetStringInfo(text);
		write_sentry_frame(text, shapes, &shape, true);
		c = json_open(str_of_buffer(text), "profile", "$");
		corrupt_unless(read_sentry_frame(c, shapes, &attributes) == known,
					   "frame attributes");
		json_close(c);
	}
	end_scratch(caller);
}

static void
validate_thread(Profile *p, const Thread *thread)
{
	Str attributes = string_at(p, thread->attributes);
	Str name;

	validate_object(p, thread->attributes, "thread attributes");
	name = json_member(attributes, STR("name"));
	corrupt_unless(!has_member(attributes, STR(EXTRA_THREAD_ID)) &&
					   !has_member(attributes, STR(EXTRA_THREAD_SCOPE)) &&
					   (name.data == NULL || (thread->name == NO_STRING &&
											  (name.data[0] != '"' ||
											   str_equal(name, STR("\"\""))))),
				   "thread attributes");
}

/* Many threads may share their attributes. */
static void
validate_threads(Profile *p)
{
	Dict shapes = {0};

	for (uint32 t = 1; t < p->threads.count; t++)
	{
		const Thread *thread = &p->threads.items[t];
		uint32 shape[] = {thread->attributes, thread->name != NO_STRING};
		uint32 known = shapes.keys.count;

		CHECK_FOR_INTERRUPTS();
		if (dict_add(&shapes, shape, sizeof(shape)) == known)
			validate_thread(p, thread);
	}
}

void
validate_all_but_frames(Profile *p)
{
	bool *checked = new_array(bool, p->strings.keys.count + 1);

	validate_meta(p);
	validate_threads(p);
	for (uint32 i = 0; i < p->samples.count; i++)
	{
		StringId labels = p->samples.items[i].labels;

		if (!checked[labels])
			validate_object(p, labels, "labels");
		checked[labels] = true;
	}
}

Profile *
stored_validate(const Stored *stored)
{
	Profile *p = stored_decode(stored);

	validate_all_but_frames(p);
	validate_frames(p);
	return p;
}

static void
receive_opened(StringInfo out, const Stored *received)
{
	int start = out->len;
	Str encoded;

	/* Encoding it again ensures that equal content has only one stored form. */
	stored_encode(out, stored_validate(received));
	encoded = (Str){out->data + start, out->len - start};
	corrupt_unless(stored_open(encoded, encoded.len)->digest ==
					   received->digest,
				   "digest");
}

void
stored_receive(StringInfo out, Str bytes)
{
	receive_opened(out, stored_open(bytes, bytes.len));
}

/* The value keeps its version, so that a restored one has the same bytes. */
void
symbols_receive(StringInfo out, Str bytes)
{
	const Stored *received = symbols_open(bytes);
	StringInfo inner = makeStringInfo();
	Str digest = symbols_digest(bytes);
	int start = out->len;

	receive_opened(inner, received);
	dictionary_read(stored_meta(received));
	symbols_wrap(out, stored_open(str_of_buffer(inner), inner->len),
				 received->has_steps);
	corrupt_unless(
		same_digest(symbols_digest((Str){out->data + start, out->len - start}),
					digest),
		"digest");
}

void
thin_receive(StringInfo out, Str bytes)
{
	thin_validate(thin_open(bytes));
	append_str(out, bytes);
}

void
validate_expanded(const Stored *thin, Str expanded)
{
	const Stored *plain = stored_open(expanded, expanded.len);

	if (thin_is_sum(thin))
		return;
	corrupt_unless(plain->digest == thin->digest &&
					   str_equal(plain->summary_bytes, thin->summary_bytes),
				   "digest");
}
