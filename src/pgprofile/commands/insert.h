/*
 * insert.h
 *		Storing documents in a table.
 *
 * A document is one row, even an envelope with several profiles.  Only an OTLP
 * file, whose profiles may be of many services, is a row for each.
 */
#ifndef PGPROFILE_COMMANDS_INSERT_H
#define PGPROFILE_COMMANDS_INSERT_H

#include "pgprofile/commands/input.h"
#include "pgprofile/commands/table.h"

typedef struct Insert Insert;

#define INSERT_FAILED (-1)

/*
 * Exits unless rows with these tags may be inserted.  A NULL format is detected
 * by content.
 */
extern Insert *insert_plan(const Table *table, const Settings *tags,
						   const char *format);

/*
 * Commits a document, and returns how many rows that made: none for an envelope
 * of other items.  Notices, or why it failed, are logged under its source.
 */
extern long insert_document(Insert *insert, const char *source,
							const Document *document);

#endif
