/*
 * debug_kinds.h
 *		What is done with a debug file of any kind.
 */
#ifndef PROFILE_STORAGE_DEBUG_KINDS_H
#define PROFILE_STORAGE_DEBUG_KINDS_H

#include "storage/debug_file.h"

/* The kind as SQL shows it. */
extern const char *debug_kind_name(DebugKind kind);

/* Checks all of a value from outside, and appends it with its digest. */
extern void debug_file_receive(StringInfo out, Str bytes);

#endif
