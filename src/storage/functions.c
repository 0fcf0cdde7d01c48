/*
 * functions.c
 *		Decodes a value's frames without their lines, as functions.
 *
 * The frames of a function are neighbors, so only the first is looked up.
 *
 * A top list or a graph of many rows meets the same functions in each, and
 * interning them again would take a third of its time.  So a reader keeps a
 * cache, which finds a string from its stored pieces without joining them.
 */
#include "storage/frames.h"

#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"

/* A string is stored in several ways, depending on the one before it. */
#define GUESSES_PER_STRING 32
#define MAX_GUESS_BITS 20

/* 2^64 divided by the golden ratio, for multiplicative hashing. */
#define MULTIPLIER UINT64CONST(0x9E3779B97F4A7C15)

/*
 * For a string that is spelled out.  It is too large to allocate for each row.
 */
static char buffer[MAX_NAME_BYTES];

/*
 * A string of the profile.  All that a lookup needs is in one place, since its
 * time is mostly that of misses in the processor's cache.
 */
typedef struct KnownString
{
	StringId id;
	uint32 len;

	/*
	 * A name is also known once for each frame without a line that has it.  The
	 * file and module are places.
	 */
	uint32 frame;
	uint32 file;
	uint32 module;
	uint16 in_app; /* NO_FRAME if there is none */

	bool is_anonymous;
	char text[FLEXIBLE_ARRAY_MEMBER];
} KnownString;

#define NO_FRAME (IN_APP_MASK + 1)

typedef struct FunctionDecoder
{
	Profile *into;
	FunctionCache *cache;
	ByteReader names;
	ByteReader frames;

	uint32 *guess; /* the last that was used */

	/* The places of the last frame's strings among the known ones. */
	uint32 file;
	uint32 module;
	uint32 name;
} FunctionDecoder;

/* The pointer is valid until another string is added. */
static inline KnownString *
known_at(const FunctionCache *cache, uint32 place)
{
	return (KnownString *) &cache->known.items[place];
}

static inline Str
text_at(const FunctionCache *cache, uint32 place)
{
	const KnownString *known = known_at(cache, place);

	return (Str){known->text, known->len};
}

static uint32
add_known(FunctionCache *cache, StringId id, Str text)
{
	uint32 place = cache->known.count;
	KnownString *known;

	for (size_t n = 0; n < sizeof(KnownString) + text.len; n += sizeof(uint32))
		VECTOR_PUSH(cache->known) = 0;
	known = known_at(cache, place);
	*known = (KnownString){id, text.len, .in_app = NO_FRAME,
						   .is_anonymous = str_equal(text, ANONYMOUS)};
	memcpy(known->text, text.data, text.len);
	return place;
}

/* Interns a string, and returns its place.  The empty one is at place 0. */
static uint32
learn_string(FunctionCache *cache, Profile *into, Str text)
{
	StringId id = profile_string(into, text);
	uint32 place = memo_get(&cache->by_string, id);

	if (place == NOT_KNOWN && id != NO_STRING)
		place = memo_set(&cache->by_string, id, add_known(cache, id, text));
	return place;
}

/* Forgets the guesses if their table has to grow with the profile. */
static void
fit_cache(FunctionCache *cache, const Profile *p)
{
	uint64 wanted = ((uint64) p->strings.keys.count + 1) * GUESSES_PER_STRING;
	int bits = Min(pg_ceil_log2_64(wanted), MAX_GUESS_BITS);

	if (bits <= cache->bits)
		return;
	if (cache->guesses)
		pfree(cache->guesses);
	else
		add_known(cache, NO_STRING, STR(""));
	cache->bits = bits;
	cache->guesses = new_array(uint32, 1 << bits);
}

/* Up to eight bytes from the start of a string that is within the reader. */
static inline uint64
first_bytes(Str s, const ByteReader *in)
{
	uint64 word;

	if (unlikely(in->end - (const uint8 *) s.data < sizeof(word)))
		return 0;
	memcpy(&word, s.data, sizeof(word));
#ifdef WORDS_BIGENDIAN
	word = pg_bswap64(word);
#endif
	return word << (-8 * Min(s.len, sizeof(word)) & 63);
}

static inline bool
is_spelled(Str s, Spelling spelling)
{
	return s.len == spelling.kept.len + spelling.rest.len &&
		   str_starts_with(s, spelling.kept) && str_ends_with(s, spelling.rest);
}

/* The scope is any number that helps to tell equal endings apart. */
static pg_attribute_always_inline uint32
get_string(FunctionDecoder *d, uint32 previous, uint32 scope)
{
	FunctionCache *cache = d->cache;
	Spelling s = get_spelling(&d->names, &d->frames, text_at(cache, previous));
	uint64 key = first_bytes(s.rest, &d->names) * MULTIPLIER +
				 id_pair(scope, s.kept.len << 16 | s.rest.len);
	uint32 *guess = &cache->guesses[key * MULTIPLIER >> (64 - cache->bits)];

	if (unlikely(!is_spelled(text_at(cache, *guess), s)))
		*guess = learn_string(cache, d->into, spell_out(s, buffer));
	d->guess = guess;
	return *guess;
}

/* Reads a frame up to its line. */
static inline void
get_function(FunctionDecoder *d, uint32 flags)
{
	FunctionCache *cache = d->cache;

	if (flags & NEW_FILE)
		d->file = get_string(d, d->file, 0);
	if (flags & NEW_MODULE)
		d->module = get_string(d, d->module, d->file);
	else if (flags & MODULE_OF_FILE)
		d->module = learn_string(
			cache, d->into, python_module(text_at(cache, d->file), buffer));
	if (flags & NEW_NAME)
		d->name = get_string(d, d->name, d->file + d->module);
	corrupt_unless(d->name != 0 && (flags & IN_APP_MASK) <= IN_APP_YES,
				   "frame");
}

/* The frame that was just read, without its position. */
static inline Frame
last_function(const FunctionDecoder *d, uint32 flags)
{
	return (Frame){
		known_at(d->cache, d->name)->id, known_at(d->cache, d->file)->id,
		known_at(d->cache, d->module)->id, .in_app = flags & IN_APP_MASK};
}

/* Interns that frame, and returns the place where its name is known with it. */
static inline uint32
learn_function(const FunctionDecoder *d, uint32 flags)
{
	FunctionCache *cache = d->cache;
	Frame frame = last_function(d, flags);
	uint32 number = profile_frame(d->into, frame);
	uint32 place = memo_get(&cache->by_frame, number);
	KnownString *name;

	if (place != NOT_KNOWN)
		return place;
	place = add_known(cache, frame.name, string_at(d->into, frame.name));
	name = known_at(cache, place);
	name->frame = number;
	name->file = d->file;
	name->module = d->module;
	name->in_app = frame.in_app;
	return memo_set(&cache->by_frame, number, place);
}

/* The number of that frame. */
static inline uint32
find_function(FunctionDecoder *d, uint32 flags)
{
	const KnownString *name = known_at(d->cache, d->name);

	if (unlikely(name->file != d->file || name->module != d->module ||
				 name->in_app != (flags & IN_APP_MASK)))
	{
		d->name = learn_function(d, flags);
		if (flags & NEW_NAME)
			*d->guess = d->name;
	}
	return known_at(d->cache, d->name)->frame;
}

static inline void
skip_position(ByteReader *in, uint32 flags)
{
	get_short(in, "line");
	if (flags & HAS_COLUMN)
		get_short(in, "column");
}

uint32 *
get_functions(const Stored *stored, Profile *into, FunctionCache *cache)
{
	Str names = unpack_section(stored, SECTION_NAMES);
	Str frames = unpack_section(stored, SECTION_FRAMES);
	uint32 count = stored->frames;
	FunctionDecoder d = {into, cache, byte_reader(names), byte_reader(frames)};
	int32 line = 0;
	uint32 *numbers;

	corrupt_unless(count <= frames.len, "count of frames");
	numbers = raw_array(uint32, count);
	fit_cache(cache, into);
	for (uint32 done = 0; done < count;)
	{
		uint32 flags = get_below(&d.frames, FLAGS_BOUND, "frame");
		uint32 number;

		CHECK_FOR_INTERRUPTS();
		get_function(&d, flags);
		if (known_at(cache, d.name)->is_anonymous)
		{
			Frame frame = last_function(&d, flags);

			frame.line = line;
			get_position(&d.frames, flags, &frame);
			line = frame.line;
			numbers[done++] = profile_frame(into, frame);
			continue;
		}
		numbers[done++] = number = find_function(&d, flags);
		skip_position(&d.frames, flags);
		while (done < count && bytes_left(&d.frames) > 0 &&
			   (*d.frames.at & ~HAS_COLUMN) == (flags & IN_APP_MASK))
		{
			skip_position(&d.frames, *d.frames.at++);
			numbers[done++] = number;
		}
	}
	corrupt_unless(bytes_left(&d.names) == 0 && bytes_left(&d.frames) == 0,
				   "end of frames");
	str_free(names);
	str_free(frames);
	return numbers;
}
