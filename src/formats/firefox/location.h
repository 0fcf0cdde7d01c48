/*
 * firefox/location.h
 *		The strings by which a raw profile names its frames.
 */
#ifndef PROFILE_FIREFOX_LOCATION_H
#define PROFILE_FIREFOX_LOCATION_H

#include "model/profile.h"

/* A binary, and in a raw profile where its process had it. */
typedef struct Library
{
	StringId name;
	uint64 start;
	uint64 end;
	uint64 offset; /* of start, within the binary */
} Library;

/* In the order of their addresses, as Firefox writes them. */
typedef VECTOR(Library) Libraries;

/*
 * Takes a location apart, as the Firefox Profiler does:
 *
 *		0x7f3a5c21e0						an address in one of the libraries
 *		paint (in libxul.so) + 12			a native function
 *		price (https://a.b/c.js:2:15)[8]	JavaScript, and its source's number
 *		https://a.b/c.js:1:1				a script's own code
 *		RefreshDriver tick					any other is a label
 */
extern Frame firefox_location(Profile *p, Str location,
							  const Libraries *libraries);

#endif
