/*
 * labels.h
 *		The labels by which pgprofile check chooses samples, as JSON.
 */
#ifndef PGPROFILE_COMMANDS_LABELS_H
#define PGPROFILE_COMMANDS_LABELS_H

#include "pgprofile/commands/table.h"

/*
 * Returns an object with a side's own labels and those of --label.  A value
 * like 42 is a number if some sample has it as one, and otherwise a string.
 */
extern char *labels_as_json(const Table *table, const Options *options,
							const Settings *own);

#endif
