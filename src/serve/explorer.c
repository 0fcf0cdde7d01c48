/*
 * explorer.c
 *		The page that shows a store.
 */
#include "serve/explorer.h"

void
explorer_handle(Request *request)
{
	reply_text(request, MHD_HTTP_NOT_FOUND, "there is no such page");
}
