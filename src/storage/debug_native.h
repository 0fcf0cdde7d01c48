/*
 * debug_native.h
 *		Looks up addresses in a debug file of the native kind.
 *
 * The file divides the addresses into ranges, each with a source line in a
 * scope.  A scope is a function, or a call that was inlined into another scope.
 * A lookup decodes one block of ranges and the blocks of the strings that it
 * needs.  They are kept with the file, so keep its memory context current.
 */
#ifndef PROFILE_STORAGE_DEBUG_NATIVE_H
#define PROFILE_STORAGE_DEBUG_NATIVE_H

#include "storage/debug_file.h"

/* Its strings are numbers for native_string(). */
typedef struct NativeFrame
{
	uint32 function;
	uint32 file; /* 0 if unknown */
	int32 line;	 /* 0 if unknown */
} NativeFrame;

typedef VECTOR(NativeFrame) NativeFrames;

/* Converts an offset in the file to an address.  False if it is not code. */
extern bool native_address_in_file(DebugFile *file, uint64 offset,
								   uint64 *address);

/* Likewise, an offset from where the file's first segment was loaded. */
extern bool native_address_in_image(DebugFile *file, uint64 offset,
									uint64 *address);

/* Appends the frames at an address, innermost first.  There may be none. */
extern void native_frames(DebugFile *file, uint64 address,
						  NativeFrames *frames);

/* The string of this number, which is NO_STR for 0. */
extern Str native_string(DebugFile *file, uint32 number);

/* Raises an error unless the whole file is valid. */
extern void native_check(DebugFile *file);

#endif
