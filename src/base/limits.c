/*
 * limits.c
 *		The current limit on input, and the error for exceeding a limit.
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
