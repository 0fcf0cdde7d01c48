/*
 * firefox/location.h
 *		The strings by which a raw profile names its frames.
 */
#ifndef PROFILE_FIREFOX_LOCATION_H
#define PROFILE_FIREFOX_LOCATION_H

#include "formats/mapping.h"

/* A binary, and in a raw profile where its process had it. */
typedef MemoryMapping Library;

/* In the order of their addresses, as Firefox writes them. */
typedef VECTOR(Library) Libraries;

/* Names a frame by its address in a library, which may be NULL. */
extern void firefox_name_by_address(Profile *p, Frame *frame,
									const Library *library, uint64 address);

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
