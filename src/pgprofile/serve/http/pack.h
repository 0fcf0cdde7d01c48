/*
 * pack.h
 *		Compresses what the server sends.
 */
#ifndef PGPROFILE_SERVE_HTTP_PACK_H
#define PGPROFILE_SERVE_HTTP_PACK_H

#include "pgprofile/serve/http/http.h"

/* Replaces the buffer's content with its gzip. */
extern void pack_gzip(StringInfo buffer);

#endif
