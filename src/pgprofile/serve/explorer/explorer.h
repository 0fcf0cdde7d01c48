/*
 * explorer.h
 *		The page that shows a store.
 */
#ifndef PGPROFILE_SERVE_EXPLORER_EXPLORER_H
#define PGPROFILE_SERVE_EXPLORER_EXPLORER_H

#include "pgprofile/serve/http/http.h"

/* The page or one of its files, for any path that no other route has. */
extern void explorer_send_file(Request *request);

/* For a path that begins with /query/. */
extern void explorer_answer(Request *request);

#endif
