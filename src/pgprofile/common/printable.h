/*
 * printable.h
 *		Escapes stored text for a terminal or the log of a CI job.
 */
#ifndef PGPROFILE_COMMON_PRINTABLE_H
#define PGPROFILE_COMMON_PRINTABLE_H

#include "postgres_fe.h"

/* A copy in which each control character is written as in "\x1b". */
extern char *printable(const char *text);

#endif
