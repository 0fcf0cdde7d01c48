/*
 * canonical.h
 *		The canonical form of a JSON value, so that equal content is equal
 *		bytes.
 *
 * It has no white space.  Keys are in bytewise order, and of duplicate keys the
 * last is kept.  Each string and number has exactly one spelling, and numbers
 * keep all their digits.
 */
#ifndef PROFILE_JSON_CANONICAL_H
#define PROFILE_JSON_CANONICAL_H

#include "json/cursor.h"

/* Moves past any value, and appends its canonical form. */
extern void json_append_canonical(StringInfo out, JsonCursor *c);

#endif
