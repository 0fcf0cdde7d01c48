/*
 * writer.h
 *		Writes JSON, a value at a time, to the end of a buffer.
 *
 * The buffer's last byte tells whether a comma is due, so there is no other
 * state.  A document must begin in an empty buffer.
 *
 *		json_begin_object(out);
 *		json_begin_array_member(out, STR("ids"));
 *		json_write_integer(out, 7);
 *		json_end_array(out);
 *		json_end_object(out);
 */
#ifndef PROFILE_JSON_WRITER_H
#define PROFILE_JSON_WRITER_H

#include "base/base.h"

extern void json_begin_object(StringInfo out);
extern void json_end_object(StringInfo out);
extern void json_begin_array(StringInfo out);
extern void json_end_array(StringInfo out);

/* Begins a member.  Its value must follow. */
extern void json_write_key(StringInfo out, Str key);

extern void json_write_string(StringInfo out, Str utf8);
extern void json_write_integer(StringInfo out, int64 value);
extern void json_write_bool(StringInfo out, bool value);
extern void json_write_null(StringInfo out);

/* The value divided by 10 to the power of scale, exactly. */
extern void json_write_decimal(StringInfo out, int64 value, int scale);

/* A value that is JSON text already. */
extern void json_write_raw(StringInfo out, Str json);

/* A key and its value.  NO_STR leaves the member out. */
extern void json_write_string_member(StringInfo out, Str key, Str utf8);
extern void json_write_integer_member(StringInfo out, Str key, int64 value);
extern void json_write_bool_member(StringInfo out, Str key, bool value);

/* A key, and the beginning of its value. */
extern void json_begin_object_member(StringInfo out, Str key);
extern void json_begin_array_member(StringInfo out, Str key);

/* The members of an object without white space, or none for NO_STR. */
extern void json_write_members(StringInfo out, Str object);

/* A string with only the necessary escapes, and never a comma before it. */
extern void json_append_quoted(StringInfo out, Str utf8);

#endif
