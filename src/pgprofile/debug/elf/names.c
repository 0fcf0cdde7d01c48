/*
 * names.c
 *		Numbers the distinct names and paths of a value, in order of first use.
 */
#include "pgprofile/debug/elf/names.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "mb/pg_wchar.h"

#include "base/limits.h"
#include "pgprofile/common/printable.h"

typedef struct PointerEntry
{
	const char *pointer;
	uint32 number;
	char status;
} PointerEntry;

#define SH_PREFIX pointers
#define SH_ELEMENT_TYPE PointerEntry
#define SH_KEY_TYPE const char *
#define SH_KEY pointer
#define SH_HASH_KEY(table, key) ((uint32) XXH3_64bits(&(key), sizeof(key)))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_RAW_ALLOCATOR pg_malloc0
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

typedef struct TextEntry
{
	Str text;
	uint32 hash;
	uint32 number;
	char status;
} TextEntry;

#define SH_PREFIX texts
#define SH_ELEMENT_TYPE TextEntry
#define SH_KEY_TYPE Str
#define SH_KEY text
#define SH_HASH_KEY(table, key) ((uint32) XXH3_64bits((key).data, (key).len))
#define SH_EQUAL(table, a, b) str_equal(a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_RAW_ALLOCATOR pg_malloc0
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h" /* NOLINT(readability-duplicate-include) */

Names
names_create(void)
{
	Names names = {.by_pointer = pointers_create(1024, NULL),
				   .by_text = texts_create(1024, NULL)};

	initStringInfo(&names.scratch);
	return names;
}

typedef struct Demangling
{
	StringInfo out;
	jmp_buf is_long_enough;
} Demangling;

/*
 * A short symbol can stand for a name of any length, and the rest is cut off.
 */
static void
append_demangled(const char *piece, size_t length, void *argument)
{
	Demangling *demangling = argument;

	appendBinaryStringInfo(demangling->out, piece, (int) length);
	if (demangling->out->len > MAX_NAME_BYTES)
		longjmp(demangling->is_long_enough, 1);
}

/* Rust's older scheme is valid C++ too, so Rust is tried first. */
static const char *
demangle(const char *symbol, StringInfo out)
{
	Demangling demangling = {out};

	if (strncmp(symbol, "_Z", 2) != 0 && strncmp(symbol, "_R", 2) != 0)
		return symbol;
	resetStringInfo(out);
	if (setjmp(demangling.is_long_enough) != 0 ||
		rust_demangle_callback(symbol, DMGL_NO_OPTS, append_demangled,
							   &demangling))
		return out->len > 0 ? out->data : symbol;
	resetStringInfo(out);
	if (cplus_demangle_v3_callback(symbol, DMGL_NO_OPTS, append_demangled,
								   &demangling) &&
		out->len > 0)
		return out->data;
	return symbol;
}

static uint32
text_number(Names *names, const char *raw)
{
	Str text = str_of(raw);
	TextEntry *entry;
	bool is_known;

	if (text.len > MAX_NAME_BYTES ||
		pg_encoding_verifymbstr(PG_UTF8, raw, (int) text.len) != (int) text.len)
	{
		text = str_of(as_utf8(pnstrdup(raw, MAX_NAME_BYTES)));
		text.len = pg_encoding_verifymbstr(PG_UTF8, text.data,
										   (int) Min(text.len, MAX_NAME_BYTES));
	}
	entry = texts_insert(names->by_text, text, &is_known);
	if (!is_known)
	{
		if (text.data == names->scratch.data)
			entry->text.data = pg_strdup(text.data);
		PUSH(names->texts) = entry->text;
		entry->number = names->texts.count;
	}
	return entry->number;
}

static uint32
pointer_number(Names *names, const char *pointer, bool is_symbol)
{
	bool is_known;
	PointerEntry *entry =
		pointers_insert(names->by_pointer, pointer, &is_known);

	if (!is_known)
		entry->number = text_number(
			names, is_symbol ? demangle(pointer, &names->scratch) : pointer);
	return entry->number;
}

uint32
function_number(Names *names, const char *symbol)
{
	return pointer_number(names, symbol, true);
}

uint32
path_number(Names *names, const char *path)
{
	return path ? pointer_number(names, path, false) : 0;
}
