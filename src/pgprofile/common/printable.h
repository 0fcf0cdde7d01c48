/*
 * printable.h
 *		Escapes text for a terminal, the log of a CI job, or the database.
 */
#ifndef PGPROFILE_COMMON_PRINTABLE_H
#define PGPROFILE_COMMON_PRINTABLE_H

#include "postgres_fe.h"

/* A copy in which each control character is written as in "\x1b". */
extern char *printable(const char *text);

/* Likewise for each byte that is not UTF-8, which a file's name may have. */
extern char *as_utf8(const char *name);

#endif
