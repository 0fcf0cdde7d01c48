/*
 * lines.h
 *		Runs the line number program of a compilation unit.
 *
 * libdw has a reader of these, but it sorts the rows of all sequences together.
 * The rows of a function that the linker has discarded start at address 0, and
 * would then be mixed with those of real code at low addresses.  It is also
 * several times slower than all the rest of our work.
 */
#ifndef PGPROFILE_DEBUG_ELF_LINES_H
#define PGPROFILE_DEBUG_ELF_LINES_H

#include "pgprofile/debug/elf/child.h"
#include "wire/str.h"

typedef struct LineSections
{
	Str line;
	Str line_str;
	Str str;
	bool is_big_endian;
} LineSections;

/* The code from this address up to the next row's. */
typedef struct LineRow
{
	uint64 address;
	uint32 file;
	uint32 line; /* 0 if unknown */
} LineRow;

typedef struct SourceFile
{
	const char *name;
	uint64 directory;
	const char *path; /* NULL until it is asked for */
} SourceFile;

/* Zero it once.  Its arrays serve one unit after another. */
typedef struct LineProgram
{
	const LineSections *sections;
	Str unread;
	int offset_size;

	uint8 instruction_length;
	int8 line_base;
	uint8 line_range;
	uint8 opcode_base;
	const char *operand_counts;

	ARRAY_OF(const char *) directories; /* the first is the compiler's own */
	ARRAY_OF(SourceFile) files;

	/*
	 * The latest sequence, by address.  Its last row only says where it ends.
	 */
	ARRAY_OF(LineRow) rows;
} LineProgram;

/*
 * Reads the header of the program at this offset.  The directory may be NULL.
 */
extern void lines_begin(LineProgram *program, const LineSections *sections,
						uint64 offset, const char *compilation_directory);

/* Reads the next sequence of contiguous code into the rows. */
extern bool lines_next_sequence(LineProgram *program);

/* The path of a file, or NULL for none.  It is never freed. */
extern const char *lines_path(LineProgram *program, uint64 file);

#endif
