/*
 * frames.h
 *		What frames.c and functions.c both know of a stored frame.
 */
#ifndef PROFILE_FRAMES_H
#define PROFILE_FRAMES_H

#include "storage/sections.h"

/* The first byte of a frame. */
#define IN_APP_MASK 0x03
#define NEW_FILE 0x04
#define NEW_MODULE 0x08
#define MODULE_OF_FILE 0x10
#define NEW_NAME 0x20
#define HAS_COLUMN 0x40
#define NEW_FUNCTION (NEW_FILE | NEW_MODULE | MODULE_OF_FILE | NEW_NAME)

#define FLAGS_BOUND 0x80

/* Python's a.b for a/b.py or a/b/__init__.py; empty for other files. */
static inline Str
python_module(Str file, char *buffer)
{
	Str package = STR("/__init__.py");
	Str suffix = str_ends_with(file, package) ? package : STR(".py");
	size_t len = str_ends_with(file, suffix) ? file.len - suffix.len : 0;

	for (size_t i = 0; i < len; i++)
		buffer[i] = (char) (file.data[i] == '/' ? '.' : file.data[i]);
	return (Str){buffer, len};
}

/* A front-coded string: the start of the previous one, and then the rest. */
typedef struct Spelling
{
	Str kept;
	Str rest;
} Spelling;

static inline Spelling
get_spelling(ByteReader *names, ByteReader *frames, Str previous)
{
	const uint8 *rest = names->at;
	const uint8 *end = memchr(rest, '\0', bytes_left(names));
	uint32 kept = get_below(frames, previous.len + 1, "shared prefix");

	corrupt_unless(end != NULL, "name");
	names->at = end + 1;
	return (Spelling){{previous.data, kept}, {(const char *) rest, end - rest}};
}

/* Joins both pieces in a buffer of MAX_NAME_BYTES. */
static inline Str
spell_out(Spelling s, char *buffer)
{
	corrupt_unless(s.kept.len + s.rest.len <= MAX_NAME_BYTES, "name length");
	if (s.kept.len > 0)
		memcpy(buffer, s.kept.data, s.kept.len);
	if (s.rest.len > 0)
		memcpy(buffer + s.kept.len, s.rest.data, s.rest.len);
	return (Str){buffer, s.kept.len + s.rest.len};
}

/* Reads the numbers that end a frame, which still has the previous line. */
static inline void
get_position(ByteReader *frames, uint32 flags, Frame *frame)
{
	if (flags & NEW_FUNCTION)
		frame->line = 0;
	frame->line += (int32) get_below(
		frames, (uint64) (PG_INT32_MAX - frame->line) + 1, "line");
	frame->column =
		flags & HAS_COLUMN
			? (int32) get_below(frames, (uint64) PG_INT32_MAX + 1, "column")
			: 0;
}

#endif
