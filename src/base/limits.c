/*
 * limits.c
 *		The limit that is in force.
 */
#include "postgres.h"

#include "base/limits.h"

int64 input_limit = NOT_LOWERED;
void (*watch_memory)(void);
