/*
 * log.h
 *		Messages for the operator and for clients, from any thread.
 *
 * Neither may hold a token.  A request's query and headers can, so they are
 * never quoted whole.
 */
#ifndef PGPROFILE_SERVE_LOG_H
#define PGPROFILE_SERVE_LOG_H

#include "pgprofile/common/cli.h"

/* Each message is one line, whatever its arguments hold. */
extern void log_message(enum pg_log_level level, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* A warning that clients can cause at will.  It is rate-limited. */
extern void log_sparingly(const char *format, ...)
	__attribute__((format(printf, 1, 2)));

/* Why something was not done. */
typedef struct Refusal
{
	int status;			/* HTTP's */
	char message[1024]; /* one line of valid UTF-8 */
} Refusal;

/* Fills one in and returns false, for "return refuse(...)". */
extern bool refuse(Refusal *refusal, int status, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#endif
