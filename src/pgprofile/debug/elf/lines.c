/*
 * lines.c
 *		Runs the line number program of a compilation unit.
 *
 * This follows section 6.2 of the DWARF 5 standard, and of versions 2 to 4.
 */
#include "pgprofile/debug/elf/lines.h"

#include <dwarf.h>

/* A unit's length of this value announces 64-bit offsets. */
#define LONG_FORMAT 0xFFFFFFFF

static void
require(bool valid, const char *fault)
{
	if (unlikely(!valid))
		give_up("invalid DWARF: a line table %s", fault);
}

static inline Str
take(Str *in, uint64 size)
{
	Str taken = {in->data, size};

	require(size <= in->len, "is cut short");
	*in = (Str){in->data + size, in->len - size};
	return taken;
}

static inline uint8
take_byte(Str *in)
{
	return (uint8) *take(in, 1).data;
}

static uint64
take_fixed(const LineProgram *program, Str *in, size_t size)
{
	const uint8 *bytes = (const uint8 *) take(in, size).data;
	uint64 value = 0;

	for (size_t i = 0; i < size; i++)
		value = value << 8 |
				bytes[program->sections->is_big_endian ? i : size - 1 - i];
	return value;
}

static inline uint64
take_leb128(Str *in, bool is_signed)
{
	uint64 value = 0;
	int shift = 0;
	uint8 byte;

	do
	{
		require(shift < 64, "has a number that is too long");
		byte = take_byte(in);
		value |= (uint64) (byte & 0x7F) << shift;
		shift += 7;
	} while (byte & 0x80);
	if (is_signed && shift < 64 && (byte & 0x40))
		value |= PG_UINT64_MAX << shift;
	return value;
}

static inline uint64
take_unsigned(Str *in)
{
	return take_leb128(in, false);
}

static const char *
take_string(Str *in)
{
	return take(in, in->len > 0 ? strnlen(in->data, in->len) + 1 : 1).data;
}

static const char *
string_at(Str section, uint64 offset)
{
	take(&section, offset);
	return take_string(&section);
}

/*
 * Reads a field of an entry in version 5.  Sets the text, or returns a number.
 */
static uint64
take_field(const LineProgram *program, Str *in, uint64 form, const char **text)
{
	const LineSections *sections = program->sections;

	switch (form)
	{
		case DW_FORM_string:
			*text = take_string(in);
			return 0;
		case DW_FORM_strp:
		case DW_FORM_line_strp:
			*text = string_at(form == DW_FORM_strp ? sections->str
												   : sections->line_str,
							  take_fixed(program, in, program->offset_size));
			return 0;
		case DW_FORM_udata:
			return take_unsigned(in);
		case DW_FORM_data1:
			return take_fixed(program, in, 1);
		case DW_FORM_data2:
			return take_fixed(program, in, 2);
		case DW_FORM_data4:
			return take_fixed(program, in, 4);
		case DW_FORM_data8:
			return take_fixed(program, in, 8);
		case DW_FORM_data16:
			return take_fixed(program, in, 16);
		case DW_FORM_block:
			take(in, take_unsigned(in));
			return 0;
		default:
			give_up("unsupported DWARF: a line table has the form 0x%llx",
					(unsigned long long) form);
	}
}

/* Version 5 says which fields its lists have.  This appends to the files. */
static void
take_described_list(LineProgram *program, Str *in)
{
	int fields = take_byte(in);
	Str description = *in;

	for (int i = 0; i < 2 * fields; i++)
		take_unsigned(in);
	for (uint64 left = take_unsigned(in); left > 0; left--)
	{
		Str formats = description;
		SourceFile entry = {0};

		for (int i = 0; i < fields; i++)
		{
			uint64 content = take_unsigned(&formats);
			const char *text = NULL;
			uint64 number =
				take_field(program, in, take_unsigned(&formats), &text);

			if (content == DW_LNCT_path)
				entry.name = text;
			else if (content == DW_LNCT_directory_index)
				entry.directory = number;
		}
		require(entry.name != NULL, "has an entry without a path");
		PUSH(program->files) = entry;
	}
}

static void
take_lists_5(LineProgram *program, Str *in)
{
	take_described_list(program, in);
	for (uint32 i = 0; i < program->files.count; i++)
		PUSH(program->directories) = program->files.items[i].name;
	program->files.count = 0;
	take_described_list(program, in);
}

static void
take_old_file(LineProgram *program, Str *in)
{
	SourceFile file = {take_string(in)};

	file.directory = take_unsigned(in);
	take_unsigned(in); /* its time */
	take_unsigned(in); /* its size */
	PUSH(program->files) = file;
}

/* Before version 5 both lists count from 1, and end with an empty name. */
static void
take_old_lists(LineProgram *program, Str *in, const char *compilation_directory)
{
	const char *directory = compilation_directory ? compilation_directory : "";

	do
		PUSH(program->directories) = directory;
	while (*(directory = take_string(in)) != '\0');
	PUSH(program->files) = (SourceFile){""};
	while (in->len > 0 && in->data[0] != '\0')
		take_old_file(program, in);
}

void
lines_begin(LineProgram *program, const LineSections *sections, uint64 offset,
			const char *compilation_directory)
{
	Str in = sections->line;
	Str header;
	uint64 length;
	uint64 version;

	program->sections = sections;
	program->directories.count = program->files.count = 0;
	take(&in, offset);
	length = take_fixed(program, &in, 4);
	program->offset_size = length == LONG_FORMAT ? 8 : 4;
	if (length == LONG_FORMAT)
		length = take_fixed(program, &in, 8);
	in = take(&in, length);

	version = take_fixed(program, &in, 2);
	if (version < 2 || version > 5)
		give_up("unsupported DWARF: a line table has version %d",
				(int) version);
	if (version >= 5)
		take(&in, 2); /* the sizes of an address and of a segment selector */
	header = take(&in, take_fixed(program, &in, program->offset_size));
	program->unread = in;

	program->instruction_length = take_byte(&header);
	if (version >= 4 && take_byte(&header) > 1)
		give_up("unsupported DWARF: instructions have several operations");
	take_byte(&header); /* default_is_stmt */
	program->line_base = (int8) take_byte(&header);
	program->line_range = take_byte(&header);
	program->opcode_base = take_byte(&header);
	require(program->line_range > 0 && program->opcode_base > 0,
			"has a bad header");
	program->operand_counts = take(&header, program->opcode_base - 1).data;
	if (version >= 5)
		take_lists_5(program, &header);
	else
		take_old_lists(program, &header, compilation_directory);
}

/* Of several rows for one address, the last describes the instruction. */
static inline void
add_row(LineProgram *program, LineRow row)
{
	while (program->rows.count > 0 &&
		   LAST(program->rows).address >= row.address)
		program->rows.count--;
	PUSH(program->rows) = row;
}

/* Returns whether the opcode ends the sequence. */
static bool
run_extended(LineProgram *program, Str operation, LineRow *row)
{
	uint8 opcode = take_byte(&operation);

	if (opcode == DW_LNE_set_address)
		row->address = take_fixed(program, &operation, operation.len);
	else if (opcode == DW_LNE_define_file)
		take_old_file(program, &operation);
	return opcode == DW_LNE_end_sequence;
}

static inline uint64
address_advance(const LineProgram *program, uint8 special_opcode)
{
	return (uint64) program->instruction_length *
		   ((uint8) (special_opcode - program->opcode_base) /
			program->line_range);
}

static inline void
run_standard(LineProgram *program, Str *in, uint8 opcode, LineRow *row)
{
	switch (opcode)
	{
		case DW_LNS_copy:
			add_row(program, *row);
			break;
		case DW_LNS_advance_pc:
			row->address += take_unsigned(in) * program->instruction_length;
			break;
		case DW_LNS_advance_line:
			row->line += (uint32) take_leb128(in, true);
			break;
		case DW_LNS_set_file:
			row->file = (uint32) take_unsigned(in);
			break;
		case DW_LNS_const_add_pc:
			row->address += address_advance(program, PG_UINT8_MAX);
			break;
		case DW_LNS_fixed_advance_pc:
			row->address += take_fixed(program, in, 2);
			break;
		default:
			/* The others set columns and flags, which we do not keep. */
			for (int n = (uint8) program->operand_counts[opcode - 1]; n > 0;
				 n--)
				take_unsigned(in);
	}
}

bool
lines_next_sequence(LineProgram *program)
{
	Str in = program->unread;
	LineRow row = {.file = 1, .line = 1};

	program->rows.count = 0;
	while (in.len > 0)
	{
		uint8 opcode = take_byte(&in);

		if (opcode >= program->opcode_base)
		{
			row.address += address_advance(program, opcode);
			row.line +=
				program->line_base +
				(uint8) (opcode - program->opcode_base) % program->line_range;
			add_row(program, row);
		}
		else if (opcode != 0)
			run_standard(program, &in, opcode, &row);
		else if (run_extended(program, take(&in, take_unsigned(&in)), &row))
		{
			add_row(program, row);
			program->unread = in;
			return true;
		}
	}
	require(program->rows.count == 0, "is cut short");
	return false;
}

static char *
join_path(const char *directory, const char *name)
{
	if (name[0] == '/' || directory[0] == '\0')
		return pg_strdup(name);
	return psprintf("%s%s%s", directory,
					str_ends_with(str_of(directory), STR("/")) ? "" : "/",
					name);
}

const char *
lines_path(LineProgram *program, uint64 file)
{
	const char **directories = program->directories.items;
	SourceFile *entry;
	char *path;

	/* Some assemblers number a file that they do not list. */
	if (file >= program->files.count ||
		program->files.items[file].name[0] == '\0')
		return NULL;
	entry = &program->files.items[file];
	if (entry->path != NULL)
		return entry->path;
	require(entry->directory < program->directories.count,
			"names a directory that it lacks");
	path = join_path(directories[entry->directory], entry->name);
	entry->path =
		entry->directory == 0 ? path : join_path(directories[0], path);
	if (entry->path != path)
		free(path);
	return entry->path;
}
