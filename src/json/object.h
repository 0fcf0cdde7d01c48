/*
 * object.h
 *		Free-form JSON: metadata, labels, and unknown attributes.
 *
 * A profile holds these as text, in the form that canonical.h describes.
 */
#ifndef PROFILE_JSON_OBJECT_H
#define PROFILE_JSON_OBJECT_H

#include "json/cursor.h"

/*
 * An object that is being built.  Initialize it with zeros; it can be reused.
 */
typedef struct JsonObject
{
	StringInfoData text;
} JsonObject;

/* Adds a member whose value is JSON text. */
extern void json_object_add(JsonObject *object, Str key, Str json);

extern void json_object_add_string(JsonObject *object, Str key, Str text);
extern void json_object_add_integer(JsonObject *object, Str key, int64 value);

/* Adds the member at which the cursor stands, and moves past it. */
extern void json_object_take(JsonObject *object, JsonCursor *c);

/* Likewise, under another key. */
extern void json_object_take_as(JsonObject *object, Str key, JsonCursor *c);

/* Adds the members of an object that a profile holds, except one. */
extern void json_object_add_others(JsonObject *object, Str from, Str except);

/*
 * The canonical form of the object, in new memory, or NO_STR if it has no
 * members.  Empties the object.  The format is named in error messages.
 */
extern Str json_object_finish(JsonObject *object, const char *format);

/*
 * A cursor inside an object that a profile holds, before its first key.  NO_STR
 * is an object without members.
 */
extern JsonCursor *json_open_object(Str object);

/* The value of one member of such an object as JSON text, or NO_STR. */
extern Str json_member(Str object, Str key);

/* Likewise, of JSON that need not be an object, as in free-form metadata. */
extern Str json_member_of(Str json, Str key);

/*
 * Likewise, but only if that is a string.  Spelled out, a number such as 1e9999
 * would be kilobytes long.
 */
extern Str json_string_member(Str json, Str key);

/* A terminated copy of a JSON string's or number's text, else NO_STR. */
extern Str json_text(Str json);

static inline Str
json_member_text(Str object, Str key)
{
	return json_text(json_member(object, key));
}

#endif
