/*
 * services.h
 *		The comparisons that pgprofile check --all-services makes.
 */
#ifndef PGPROFILE_COMMANDS_SERVICES_H
#define PGPROFILE_COMMANDS_SERVICES_H

#include "pgprofile/commands/sides.h"

/*
 * Returns the sides for each service, kind and environment of a store, in
 * order of name.
 *
 * Without --before and --after, they are the two releases that appeared last.
 * Where there is only one release, or none, both sides have no rows.
 */
extern Sides *sides_of_services(const Table *table, const Options *options,
								int *count);

#endif
