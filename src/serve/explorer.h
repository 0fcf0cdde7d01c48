/*
 * explorer.h
 *		The page that shows a store.
 */
#ifndef PROFILE_SERVE_EXPLORER_H
#define PROFILE_SERVE_EXPLORER_H

#include "serve/http.h"

/* Gets each GET or HEAD of one who may read, for a path that no route has. */
extern void explorer_handle(Request *request);

#endif
