/*
 * conditions.h
 *		The conditions by which pgprofile check chooses rows.
 *
 * Each function returns SQL on the table's rows, and adds its parameters.
 */
#ifndef PGPROFILE_COMMANDS_CONDITIONS_H
#define PGPROFILE_COMMANDS_CONDITIONS_H

#include "pgprofile/commands/table.h"

/*
 * That a row has all these tags, and in a store, lacks those without a value.
 */
extern char *tags_condition(const Table *table, const Settings *tags,
							Parameters *parameters);

/* For --tag, --since and --until. */
extern char *common_condition(const Table *table, const Options *options,
							  Parameters *parameters);

#endif
