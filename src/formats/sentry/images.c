/*
 * sentry/images.c
 *		Places native frames in the binaries that "debug_meta" lists.
 *
 * The images are only metadata, so one that cannot be understood is no error.
 * Its frames keep the addresses that they were sent with.
 */
#include "formats/sentry/images.h"

#include "base/decimal.h"
#include "formats/mapping.h"
#include "model/stack_map.h"

#define ADDRESS_KEY STR("instruction_addr")
#define GUID_DIGITS 32

typedef struct Images
{
	Profile *p;
	VECTOR(MemoryMapping) list;
	uint32 *order; /* by address */
	JsonObject scratch;
} Images;

/* Sentry takes an address in hex with its prefix, or in decimal. */
static bool
parse_sent_address(Str text, uint64 *address)
{
	int64 decimal;

	if (parse_address(text, address))
		return true;
	if (text.len == 0 || !decimal_to_int64(text, 0, &decimal, NULL) ||
		decimal < 0)
		return false;
	*address = decimal;
	return true;
}

/*
 * A debug id without its dashes.  That of an ELF file is the start of the build
 * id, with the bytes reversed in each of its first three groups.
 */
static StringId
build_of_debug_id(Profile *p, Str debug_id, bool is_elf)
{
	static const uint8 sources[] = {3, 2, 1, 0, 5, 4, 7, 6};
	char digits[MAX_BUILD_ID_BYTES];
	char swapped[2 * lengthof(sources)];
	size_t count = 0;

	if (!is_build_id(debug_id))
		return NO_STRING;
	for (size_t i = 0; i < debug_id.len; i++)
	{
		if (debug_id.data[i] != '-')
			digits[count++] = debug_id.data[i];
		if (IS_HIGHBIT_SET(debug_id.data[i]))
			return NO_STRING;
	}
	if (is_elf && count >= GUID_DIGITS)
	{
		for (size_t i = 0; i < sizeof(swapped); i++)
			swapped[i] = digits[2 * (size_t) sources[i / 2] + i % 2];
		memcpy(digits, swapped, sizeof(swapped));
		count = GUID_DIGITS;
	}
	return profile_name(p, (Str){digits, count});
}

static void
read_image(Images *images, JsonCursor *c)
{
	Profile *p = images->p;
	Str code_id = NO_STR;
	Str debug_id = NO_STR;
	Str path = NO_STR;
	Str start = NO_STR;
	Str size = NO_STR;
	bool is_elf = false;
	MemoryMapping image = {0};
	uint64 bytes;

	/* "uuid" and "name" are those of the older type "apple". */
	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_key_is(c, "type"))
			is_elf = str_equal(json_skip(c), STR("\"elf\""));
		else if (json_key_is(c, "code_id"))
			code_id = json_text(json_skip(c));
		else if (json_key_is(c, "debug_id") || json_key_is(c, "uuid"))
			debug_id = json_text(json_skip(c));
		else if (json_key_is(c, "code_file") || json_key_is(c, "name"))
			path = json_text(json_skip(c));
		else if (json_key_is(c, "image_addr"))
			start = json_text(json_skip(c));
		else if (json_key_is(c, "image_size"))
			size = json_text(json_skip(c));
		else
			json_skip(c);
	}
	if (!parse_sent_address(start, &image.start) || path.len > MAX_NAME_BYTES)
		return;

	/* Without a size, an image reaches to the next one. */
	if (!parse_sent_address(size, &bytes) || bytes == 0 ||
		pg_add_u64_overflow(image.start, bytes, &image.limit))
		image.limit = PG_UINT64_MAX;
	image.module = profile_name(p, path);
	image.build = is_elf && is_build_id(code_id)
					  ? profile_name(p, code_id)
					  : build_of_debug_id(p, debug_id, is_elf);
	VECTOR_PUSH(images->list) = image;
}

static int
compare_images(uint32 a, uint32 b, const void *arg)
{
	const MemoryMapping *list = arg;

	DECIDE_BY(COMPARE(list[a].start, list[b].start));
	return COMPARE(a, b);
}

/* Returns whether the metadata lists any. */
static bool
read_images(Images *images, Str meta)
{
	Str debug_meta = json_member(meta, STR("debug_meta"));
	Str list = str_starts_with(debug_meta, STR("{"))
				   ? json_member(debug_meta, STR("images"))
				   : NO_STR;
	JsonCursor *c;

	if (!str_starts_with(list, STR("[")))
		return false;
	c = json_open(list, "sentry", "$.debug_meta.images");
	json_enter_array(c);
	while (json_next_element(c))
	{
		if (json_peek(c) == TOKEN_OBJECT_START)
			read_image(images, c);
		else
			json_skip(c);
	}
	json_close(c);
	images->order =
		sorted_ids(images->list.count, compare_images, images->list.items);
	return images->list.count > 0;
}

static bool
is_bare_address(const Frame *frame)
{
	return (frame->stand_ins & NAME_IS_ADDRESS) && frame->file == NO_STRING;
}

/* The image that a frame as it was sent lies in, and its address, or NULL. */
static const MemoryMapping *
find_image(const Images *images, const Frame *frame, uint64 *address)
{
	const MemoryMapping *image = NULL;
	uint32 low = 0;
	uint32 high = images->list.count;
	Str mode;

	if (!is_bare_address(frame) ||
		!parse_sent_address(string_at(images->p, frame->name), address))
		return NULL;

	/* WebAssembly and .NET count their addresses in other ways. */
	mode =
		json_member(string_at(images->p, frame->attributes), STR("addr_mode"));
	if (str_starts_with(mode, STR("\"rel")))
		return NULL;
	while (low < high)
	{
		uint32 middle = low + (high - low) / 2;
		const MemoryMapping *candidate =
			&images->list.items[images->order[middle]];

		if (candidate->start > *address)
			high = middle;
		else
		{
			image = candidate;
			low = middle + 1;
		}
	}
	return image && image->build != NO_STRING && *address < image->limit ? image
																		 : NULL;
}

/* A caller's address is the one to return to, so it is moved into the call. */
static uint32
place_frame(Images *images, Frame frame, bool is_caller)
{
	Profile *p = images->p;
	uint64 address;
	const MemoryMapping *image = find_image(images, &frame, &address);

	if (image == NULL)
		return profile_frame(p, frame);

	/* Blanks such as "function": null would clash with the fields set here. */
	profile_drop_attribute(p, &frame, STR("function"), &images->scratch);
	profile_drop_attribute(p, &frame, STR("filename"), &images->scratch);
	if (frame.module == NO_STRING)
	{
		profile_drop_attribute(p, &frame, STR("module"), &images->scratch);
		frame.module = image->module;
	}
	json_object_add_others(&images->scratch, string_at(p, frame.attributes),
						   ADDRESS_KEY);
	json_object_add_string(&images->scratch, ADDRESS_KEY,
						   string_at(p, frame.name));
	frame.attributes = profile_object(p, &images->scratch);

	address -= image->start;
	profile_name_by_build(
		p, &frame,
		(BuildAddress){string_at(p, image->build), ADDRESS_IN_IMAGE,
					   is_caller && address > 0 ? address - 1 : address});
	frame.stand_ins &= ~NAME_IS_ADDRESS;
	return profile_frame(p, frame);
}

/* Undoes place_frame(), if the frame looks like a result of it. */
static Frame
frame_as_sent(Images *images, Frame frame)
{
	Profile *p = images->p;
	Frame sent = frame;
	const MemoryMapping *image;
	BuildAddress place;
	uint64 address;

	if (!frame_is_unnamed(p, &frame, &place) || frame.abs_path != NO_STRING)
		return frame;
	sent.name = profile_string(
		p, json_member_text(string_at(p, frame.attributes), ADDRESS_KEY));
	sent.file = NO_STRING;
	sent.stand_ins = (frame.stand_ins & MODULE_IS_PACKAGE) | NAME_IS_ADDRESS;
	image = find_image(images, &sent, &address);
	if (image == NULL)
		return frame;
	if (sent.module == image->module && !(sent.stand_ins & MODULE_IS_PACKAGE))
		sent.module = NO_STRING;
	profile_drop_attribute(p, &sent, ADDRESS_KEY, &images->scratch);
	return sent;
}

/* Whether any frame is an address, placed or not.  Most profiles have none. */
static bool
has_addresses(const Profile *p)
{
	BuildAddress place;

	for (uint32 f = 0; f < p->frames.keys.count; f++)
	{
		if (is_bare_address(frame_at(p, f)) ||
			frame_is_unnamed(p, frame_at(p, f), &place))
			return true;
	}
	return false;
}

/* The stack that has a placed frame after the given callers. */
static uint32
place_call(Images *images, IdMap *placed, uint32 callers, uint32 frame,
		   bool is_caller)
{
	uint32 *number = idmap_slot(placed, id_pair(frame, is_caller));

	CHECK_FOR_INTERRUPTS();
	if (*number == NOT_FOUND)
		*number = place_frame(images, *frame_at(images->p, frame), is_caller);
	return profile_call(images->p, callers, *number);
}

void
sentry_place_stacks(Profile *p, uint32 *stacks, uint32 count)
{
	uint32 nodes = p->stacks.nodes.count;
	Images images = {p};
	IdMap placed = {0};
	uint32 *as_callers;

	if (!has_addresses(p) || !read_images(&images, string_at(p, p->meta)))
		return;
	as_callers = new_array(uint32, nodes);
	for (uint32 n = 1; n < nodes; n++)
	{
		TreeNode node = p->stacks.nodes.items[n];

		as_callers[n] = place_call(&images, &placed, as_callers[node.parent],
								   node.frame, true);
	}
	for (uint32 i = 0; i < count; i++)
	{
		TreeNode leaf = p->stacks.nodes.items[stacks[i]];

		if (stacks[i] != ROOT)
			stacks[i] = place_call(&images, &placed, as_callers[leaf.parent],
								   leaf.frame, false);
	}
	pfree(as_callers);
}

#define USED_AS_LEAF 0x1
#define USED_AS_CALLER 0x2

/* By frame, how the samples use it. */
static uint8 *
find_uses(const Profile *p)
{
	uint8 *uses = new_array(uint8, p->frames.keys.count);
	bool *is_leaf = profile_stacks_in_use(p);
	bool *is_caller = new_array(bool, p->stacks.nodes.count);

	for (uint32 n = p->stacks.nodes.count - 1; n > ROOT; n--)
	{
		TreeNode node = p->stacks.nodes.items[n];

		uses[node.frame] |= (is_leaf[n] ? USED_AS_LEAF : 0) |
							(is_caller[n] ? USED_AS_CALLER : 0);
		is_caller[node.parent] |= is_leaf[n] || is_caller[n];
	}
	return uses;
}

SentFrames
sentry_frames_as_sent(const Profile *p)
{
	Images images = {0};
	StackMap *copy;
	Frame *frames;
	uint8 *uses;

	if (!has_addresses(p))
		return (SentFrames){0};
	images.p = profile_create(p->format, DETAIL_STACKS);
	if (!read_images(&images, string_at(p, p->meta)))
		return (SentFrames){0};
	copy = stack_map_copying(p, images.p);
	frames = new_array(Frame, p->frames.keys.count);
	uses = find_uses(p);
	for (uint32 f = 0; f < p->frames.keys.count; f++)
	{
		uint32 held = map_frame(copy, f);

		CHECK_FOR_INTERRUPTS();
		frames[f] = frame_as_sent(&images, *frame_at(images.p, held));
		if (((uses[f] & USED_AS_LEAF) &&
			 place_frame(&images, frames[f], false) != held) ||
			((uses[f] & USED_AS_CALLER) &&
			 place_frame(&images, frames[f], true) != held))
			return (SentFrames){.needs_extra_key = true};
	}
	return (SentFrames){images.p, frames};
}
