/*
 * firefox/table.c
 *		Reads columns of numbers out of a table.
 */
#include "formats/firefox/table.h"

#include "base/intern.h"

/* No table has nearly so many. */
#define MAX_SCHEMA_COLUMNS 64

FirefoxPart
firefox_take_part(JsonCursor *c)
{
	FirefoxPart part = {.path = json_path(c)};

	if (!json_accept_null(c))
		part.json = json_skip(c);
	return part;
}

JsonCursor *
firefox_open_part(FirefoxPart part)
{
	return json_open(part.json, "firefox", part.path);
}

static FirefoxColumn *
column_at_key(const JsonCursor *c, FirefoxColumn *columns, int count)
{
	for (int i = 0; i < count; i++)
	{
		if (str_equal(json_key(c), str_of(columns[i].name)))
		{
			if (columns[i].is_present)
				json_fail(c, "the key occurs twice");
			return &columns[i];
		}
	}
	return NULL;
}

static void
add_cell(FirefoxColumn *column, int64 value)
{
	check_limit(column->cells.count + 1, MAX_ITEMS,
				"number of rows in a table");
	VECTOR_PUSH(column->cells) = value;
}

static void
read_cell(JsonCursor *c, FirefoxColumn *column)
{
	add_cell(column, json_accept_null(c) ? NO_CELL
										 : json_read_scaled(c, column->scale));
}

/* Notes the position of each column, and returns how many positions matter. */
static int
read_schema(JsonCursor *c, FirefoxColumn *columns, int count,
			FirefoxColumn **by_position)
{
	int width = 0;

	json_enter_object(c);
	while (json_next_key(c))
	{
		FirefoxColumn *column = column_at_key(c, columns, count);
		int64 position = json_read_integer(c);

		if (column == NULL)
			continue;
		if (position < 0 || position >= MAX_SCHEMA_COLUMNS ||
			by_position[position])
			json_fail(c, "the column needs a position of its own");
		column->is_present = true;
		by_position[position] = column;
		width = Max(width, (int) position + 1);
	}
	return width;
}

/* A row ends early if only nulls would follow. */
static void
read_rows(FirefoxPart data, FirefoxColumn **by_position, int width)
{
	JsonCursor *c = firefox_open_part(data);

	json_enter_array(c);
	while (json_next_element(c))
	{
		int position = 0;

		json_enter_array(c);
		for (; json_next_element(c); position++)
		{
			if (position < width && by_position[position])
				read_cell(c, by_position[position]);
			else
				json_skip(c);
		}
		for (; position < width; position++)
		{
			if (by_position[position])
				add_cell(by_position[position], NO_CELL);
		}
	}
	json_close(c);
}

void
firefox_read_table(FirefoxPart table, FirefoxColumn *columns, int count)
{
	FirefoxColumn *by_position[MAX_SCHEMA_COLUMNS] = {0};
	FirefoxPart data = {0};
	JsonCursor *c;
	int width = 0;

	if (table.json.data == NULL)
		return;
	c = firefox_open_part(table);
	json_enter_object(c);
	while (json_next_key(c))
	{
		FirefoxColumn *column = column_at_key(c, columns, count);

		if (json_accept_null(c))
			continue;
		if (column)
		{
			column->is_present = true;
			json_enter_array(c);
			while (json_next_element(c))
				read_cell(c, column);
		}
		else if (json_key_is(c, "schema") && width == 0)
			width = read_schema(c, columns, count, by_position);
		else if (json_key_is(c, "data") && data.path == NULL)
			data = firefox_take_part(c);
		else
			json_skip(c);
	}
	json_close(c);
	if (width > 0 && data.json.data == NULL)
		part_fail(table, "the table has no \"data\"");
	if (width > 0)
		read_rows(data, by_position, width);
}

void
firefox_free_columns(FirefoxColumn *columns, int count)
{
	for (int i = 0; i < count; i++)
		VECTOR_FREE(columns[i].cells);
}

void
firefox_require_column(FirefoxPart table, const FirefoxColumn *column)
{
	if (!column->is_present)
		part_fail(table, "the table has no column \"%s\"", column->name);
}

uint32
firefox_index_at(FirefoxPart table, const FirefoxColumn *column, uint32 row,
				 uint32 length)
{
	int64 index = cell_at(column, row);

	if (index == NO_CELL || index == -1)
		return NOT_FOUND;
	if (index < 0 || index >= length)
		part_fail(table,
				  "\"%s\" of row %u is out of range: %lld is not below %u",
				  column->name, row, (long long) index, length);
	return (uint32) index;
}
