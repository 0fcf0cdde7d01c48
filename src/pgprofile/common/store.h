/*
 * store.h
 *		Finds or creates a store.
 */
#ifndef PGPROFILE_COMMON_STORE_H
#define PGPROFILE_COMMON_STORE_H

#include "pgprofile/common/database.h"

/*
 * Whether there is a store of this name, which is a schema's and is not parsed.
 * If "created" is not NULL, a missing store is created, and the flag tells
 * whether it was.  The cause of a failure is in db->failure.
 */
extern bool store_open(Database *db, const char *name, Patience patience,
					   bool *created);

#endif
