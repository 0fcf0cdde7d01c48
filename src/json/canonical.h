/*
 * canonical.h
 *		The one spelling of a JSON value, so that equal content is equal bytes.
 *
 * It has no white space, keys in bytewise order with the last of equal ones
 * kept, and one spelling for each string and number.  Numbers keep all their
 * digits.
 */
#ifndef PROFILE_JSON_CANONICAL_H
#define PROFILE_JSON_CANONICAL_H

#include "json/cursor.h"

/* Moves past any value, and appends its canonical form. */
extern void json_append_canonical(StringInfo out, JsonCursor *c);

#endif
