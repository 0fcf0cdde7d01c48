/*
 * module.c
 *		Loading the library.
 */
#include "pg/datum/input_limit.h"
#include "pg/datum/site.h"

PG_MODULE_MAGIC;

/* NOLINTNEXTLINE: the name is reserved, and the server's choice. */
extern PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	uint64 seed;

	if (!pg_strong_random(&seed, sizeof(seed)))
		ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR),
				errmsg("could not generate a random hash seed"));
	intern_set_seed(seed);
	define_input_limit();
	site_init();
}
