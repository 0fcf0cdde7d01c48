/*
 * firefox/table.h
 *		The tables of a Firefox profile, in either of their spellings.
 *
 *		raw:		{"schema": {"stack": 0, "time": 1}, "data": [[7, 0.5], [9]]}
 *		processed:	{"stack": [7, 9], "time": [0.5, null], "length": 2}
 */
#ifndef PROFILE_FIREFOX_TABLE_H
#define PROFILE_FIREFOX_TABLE_H

#include "json/cursor.h"

/* A value of the document that is read later.  Absent, its json is NO_STR. */
typedef struct FirefoxPart
{
	Str json;
	const char *path;
} FirefoxPart;

/* Moves past a value.  A null is absent. */
extern FirefoxPart firefox_take_part(JsonCursor *c);
extern JsonCursor *firefox_open_part(FirefoxPart part);

#define part_fail(part, ...)                                                   \
	input_error(ERRCODE_INVALID_TEXT_REPRESENTATION, "firefox", (part).path,   \
				__VA_ARGS__)

/* What a null, or a cell that is left out, reads as. */
#define NO_CELL PG_INT64_MIN

/* Give the name and the scale, as for json_read_scaled(); zero the rest. */
typedef struct FirefoxColumn
{
	const char *name;
	int scale;
	bool is_present;
	VECTOR(int64) cells;
} FirefoxColumn;

/* Reads these columns of numbers, of those that the table has. */
extern void firefox_read_table(FirefoxPart table, FirefoxColumn *columns,
							   int count);
extern void firefox_free_columns(FirefoxColumn *columns, int count);

/* Raises an error unless the table had the column. */
extern void firefox_require_column(FirefoxPart table,
								   const FirefoxColumn *column);

static inline int64
cell_at(const FirefoxColumn *column, uint64 row)
{
	return row < column->cells.count ? column->cells.items[row] : NO_CELL;
}

/*
 * A cell that is an index into something of this length; NOT_FOUND for none,
 * which is written as null or -1.  Any other value is an error.
 */
extern uint32 firefox_index_at(FirefoxPart table, const FirefoxColumn *column,
							   uint32 row, uint32 length);

#endif
