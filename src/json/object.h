/*
 * object.h
 *		Free-form JSON: metadata, labels, and unknown attributes.
 *
 * A profile holds these as text in a canonical form, so that equal content is
 * equal bytes: no white space, keys in bytewise order with the last of equal
 * ones kept, and one spelling for each string and number.  Numbers keep all
 * their digits.
 */
#ifndef PROFILE_JSON_OBJECT_H
#define PROFILE_JSON_OBJECT_H

#include "json/cursor.h"
#include "model/profile.h"

/* Appends UTF-8 text as a JSON string. */
extern void json_append_string(StringInfo out, Str text);

/* Appends "key": and, unless the object has just begun, a comma before it. */
extern void json_append_key(StringInfo out, Str key);

/* Moves past any value, and appends its canonical form. */
extern void json_append_canonical(StringInfo out, JsonCursor *c);

/* An object being put together.  Start it zeroed; it can be used again. */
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

/* Adds the members of an object that a profile holds, except one. */
extern void json_object_add_others(JsonObject *object, Str from, Str except);

/*
 * Interns the canonical form of the object, and empties it.  One without
 * members gives NO_STRING.
 */
extern StringId json_object_finish(JsonObject *object, Profile *p);

/*
 * A cursor inside an object that a profile holds, before its first key.  NO_STR
 * is an object without members.
 */
extern JsonCursor *json_open_object(Str object);

/* The value of one member of such an object as JSON text, or NO_STR. */
extern Str json_member(Str object, Str key);

/* A terminated copy of a JSON string's or number's text, else NO_STR. */
extern Str json_text(Str json);

static inline Str
json_member_text(Str object, Str key)
{
	return json_text(json_member(object, key));
}

#endif
