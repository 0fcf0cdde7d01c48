/*
 * span.c
 *		A cursor on a part of a binary file.
 */
#include "base/span.h"

void
span_cut_short(Span in, uint64 wanted, const char *what)
{
	span_fail(in, "%s is cut short, at %zu of %llu bytes", what, span_left(in),
			  (unsigned long long) wanted);
}
