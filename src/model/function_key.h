/*
 * function_key.h
 *		What tells functions apart, in top lists, graphs and a store's sums.
 *
 * A key is a frame with only a name, file, module, line and column.
 */
#ifndef PROFILE_FUNCTION_KEY_H
#define PROFILE_FUNCTION_KEY_H

#include "model/profile.h"

/* The fields of a key come first in a frame, and take so many bytes. */
#define FUNCTION_KEY_BYTES offsetof(Frame, in_app)

/*
 * The module counts only where there is no file.  The caller clears the line
 * and column where they do not count.
 */
static inline Frame
function_key(const Frame *frame)
{
	return (Frame){frame->name, frame->file,
				   frame->file == NO_STRING ? frame->module : NO_STRING,
				   frame->line, frame->column};
}

static inline int
compare_function_keys(const Profile *p, Frame a, Frame b)
{
	DECIDE_BY(compare_strings(p, a.name, b.name));
	DECIDE_BY(compare_strings(p, a.file, b.file));
	DECIDE_BY(compare_strings(p, a.module, b.module));
	DECIDE_BY(COMPARE(a.line, b.line));
	return COMPARE(a.column, b.column);
}

/* Narrows the columns shown for a group to those that this frame shares. */
static inline void
narrow_shown(Frame *shown, const Frame *frame)
{
	if (shown->file != frame->file)
		shown->file = NO_STRING;
	if (shown->module != frame->module)
		shown->module = NO_STRING;
	if (shown->in_app != frame->in_app)
		shown->in_app = IN_APP_UNKNOWN;
}

#endif
