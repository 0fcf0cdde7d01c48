/*
 * unnamed.h
 *		Frames of native code that lack a name, but keep what is needed to find
 *		it in a debug file.
 *
 * A merge keeps only a frame's name, file, module, line and column.  So the
 * name of such a frame is its address within the binary, as in "0x11a4", and
 * its file says which build that is and how the address counts, as in
 * "build:5d1c9e...".  The module is the binary's path, as for any frame.  One
 * instruction is therefore one frame wherever the binary was loaded, and two
 * builds never share a frame.
 *
 * The address of a caller lies inside its call instruction, so it is looked up
 * as it is.  Readers move it back if the profiler has not.
 */
#ifndef PROFILE_UNNAMED_H
#define PROFILE_UNNAMED_H

#include "model/profile.h"

/* How an address counts.  Profilers cannot convert without the binary. */
typedef enum AddressSpace
{
	ADDRESS_IN_FILE,  /* "build:", an offset in the deployed file */
	ADDRESS_IN_IMAGE, /* "image:", from the start of the first loaded segment */
	ADDRESS_AS_LINKED /* "linked:", the virtual address that addr2line takes */
} AddressSpace;

typedef struct BuildAddress
{
	/*
	 * The GNU build id if it is known, else another id of the binary.  An id
	 * of hex digits is in lower case.  Go's is not hex, and is kept as it is.
	 */
	Str build;
	AddressSpace space;
	uint64 address;
} BuildAddress;

/* Sets a frame's name and file.  The build must not be empty. */
extern void profile_name_by_build(Profile *p, Frame *frame, BuildAddress place);

/*
 * Whether a name and a file are those of such a frame.  If so, sets *place,
 * whose build points into the file.
 */
extern bool parse_unnamed(Str name, Str file, BuildAddress *place);

static inline bool
frame_is_unnamed(const Profile *p, const Frame *frame, BuildAddress *place)
{
	return parse_unnamed(string_at(p, frame->name), string_at(p, frame->file),
						 place);
}

/* Whether it has only hex digits, in either case.  It may be empty. */
extern bool is_hex(Str s);

/* Reads 1 to 16 hex digits in either case, with no prefix. */
extern bool parse_hex(Str digits, uint64 *value);

/* Likewise after "0x". */
extern bool parse_address(Str text, uint64 *address);

#endif
