/*
 * limits.c
 *		The limit that is in force, and the error for passing one.
 */
#include "postgres.h"

#include "base/limits.h"

int64 input_limit = NOT_LOWERED;
void (*watch_memory)(void);

void
limit_exceeded(const char *what, int64 limit)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("%s exceeds the limit of %lld", what, (long long) limit));
}
