/*
 * detect.h
 *		Telling formats apart by their content.
 */
#ifndef PROFILE_DETECT_H
#define PROFILE_DETECT_H

#include "model/source_format.h"

/*
 * The format of unwrapped input, or FORMAT_UNKNOWN.  What is known to be
 * something else raises an error that says what.
 */
extern ProfileFormat detect_format(Str data);

/* Raises the error for FORMAT_UNKNOWN, given the list of formats. */
extern void refuse_unrecognized(Str data, const char *formats)
	__attribute__((noreturn, cold));

/* Whether the first line ends a JSON object and the next begins one. */
extern bool has_object_per_line(Str text);

#endif
