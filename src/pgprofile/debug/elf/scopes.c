/*
 * scopes.c
 *		The functions and inlined calls of a compilation unit.
 */
#include "pgprofile/debug/elf/scopes.h"

#include <dwarf.h>

/* Some of a scope's code, including that of the calls inlined into it. */
typedef struct Piece
{
	AddressRange range;
	uint32 scope;
} Piece;

typedef ARRAY_OF(Piece) Pieces;

/* What a function that was inlined is called, by the address of its DIE. */
typedef struct KnownName
{
	const void *origin;
	const char *name;
} KnownName;

#define KNOWN_NAMES 1021

typedef struct UnitReader
{
	LineProgram *lines;
	const Layout *layout;
	Scopes *scopes;
	Pieces pieces;
	KnownName known[KNOWN_NAMES]; /* the latest for each remainder */
} UnitReader;

/* What the entries below a DIE are a part of. */
typedef struct Enclosing
{
	uint32 scope;
	uint32 frames; /* the scope and its callers */
} Enclosing;

void
require_dwarf(bool valid)
{
	if (unlikely(!valid))
		give_up("could not read DWARF: %s", dwarf_errmsg(-1));
}

/* The attributes that we read, of those that a DIE has. */
typedef struct Attributes
{
	Dwarf_Attribute linkage_name;
	Dwarf_Attribute name;
	Dwarf_Attribute origin; /* the DIE that has more of them */
	Dwarf_Attribute call_file;
	Dwarf_Attribute call_line;
} Attributes;

static int
note_attribute(Dwarf_Attribute *attribute, void *argument)
{
	Attributes *found = argument;
	unsigned int code = dwarf_whatattr(attribute);

	if (code == DW_AT_linkage_name || code == DW_AT_MIPS_linkage_name)
		found->linkage_name = *attribute;
	else if (code == DW_AT_name)
		found->name = *attribute;
	else if (code == DW_AT_abstract_origin || code == DW_AT_specification)
		found->origin = *attribute;
	else if (code == DW_AT_call_file)
		found->call_file = *attribute;
	else if (code == DW_AT_call_line)
		found->call_line = *attribute;
	return DWARF_CB_OK;
}

static Attributes
attributes_of(Dwarf_Die *die)
{
	Attributes found = {0};

	require_dwarf(dwarf_getattrs(die, note_attribute, &found, 0) == 1);
	return found;
}

static uint64
number_or(Dwarf_Attribute *attribute, uint64 otherwise)
{
	Dwarf_Word value = otherwise;

	require_dwarf(!attribute->code || dwarf_formudata(attribute, &value) == 0);
	return value;
}

/* Real chains have three links at most.  This ends those that are circles. */
#define MAX_ORIGINS 16

/*
 * The linkage name, which is qualified, or else the plain one.  NULL if none.
 */
static const char *
function_name(Attributes found)
{
	Dwarf_Attribute name = found.name;
	const char *text;

	for (int n = 0; !found.linkage_name.code && found.origin.code; n++)
	{
		Dwarf_Die origin;

		if (n == MAX_ORIGINS)
			give_up("invalid DWARF: a function is its own origin");
		require_dwarf(dwarf_formref_die(&found.origin, &origin) != NULL);
		found = attributes_of(&origin);
		if (!name.code)
			name = found.name;
	}
	if (found.linkage_name.code)
		name = found.linkage_name;
	if (!name.code)
		return NULL;
	text = dwarf_formstring(&name);
	require_dwarf(text != NULL);
	return text[0] != '\0' ? text : NULL;
}

/* The same for an inlined call, whose function most likely has had others. */
static const char *
callee_name(UnitReader *reader, Attributes found)
{
	Dwarf_Die origin;
	KnownName *known;

	if (found.name.code || found.linkage_name.code || !found.origin.code)
		return function_name(found);
	require_dwarf(dwarf_formref_die(&found.origin, &origin) != NULL);
	known = &reader->known[(uintptr_t) origin.addr % KNOWN_NAMES];
	if (known->origin != origin.addr)
		*known = (KnownName){origin.addr, function_name(found)};
	return known->name;
}

/* Adds the DIE's code as pieces of the next scope.  False if it has none. */
static bool
add_pieces(UnitReader *reader, Dwarf_Die *die)
{
	uint32 before = reader->pieces.count;
	ptrdiff_t next = 0;
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;

	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0)
	{
		if (start < end && code_section_at(reader->layout, start))
			PUSH(reader->pieces) =
				(Piece){{start, end}, reader->scopes->count + 1};
	}
	require_dwarf(next == 0);
	return reader->pieces.count > before;
}

/* A function may be within another, but is not called from there. */
static Enclosing
add_function(UnitReader *reader, Dwarf_Die *die)
{
	if (!(dwarf_hasattr(die, DW_AT_low_pc) ||
		  dwarf_hasattr(die, DW_AT_ranges)) ||
		!add_pieces(reader, die))
		return (Enclosing){NO_SCOPE};
	PUSH(*reader->scopes) = (Scope){function_name(attributes_of(die))};
	return (Enclosing){reader->scopes->count, 1};
}

/*
 * gcc leaves some calls without code, although those inlined into them have it.
 */
static Enclosing
add_call(UnitReader *reader, Dwarf_Die *die, Enclosing caller)
{
	Attributes found = attributes_of(die);
	Scope scope = {callee_name(reader, found), {caller.scope}};

	if (scope.name == NULL)
		return caller;
	if (caller.frames == NATIVE_MAX_FRAMES)
		give_up("inlined calls are more than %d deep", NATIVE_MAX_FRAMES);
	add_pieces(reader, die);
	scope.call.line = (uint32) number_or(&found.call_line, 0);
	scope.call.file =
		lines_path(reader->lines, number_or(&found.call_file, PG_UINT64_MAX));
	PUSH(*reader->scopes) = scope;
	return (Enclosing){reader->scopes->count, caller.frames + 1};
}

static bool
is_in_c(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);

	return language == DW_LANG_C89 || language == DW_LANG_C99 ||
		   language == DW_LANG_C11;
}

/*
 * Types may too: a local class or a Rust type has its methods' code in it.
 * Those of C have none, and their members are a quarter of its DIEs.
 */
static bool
may_have_functions(int tag, bool is_c)
{
	if (tag == DW_TAG_structure_type || tag == DW_TAG_union_type)
		return !is_c;
	return tag != DW_TAG_enumeration_type && tag != DW_TAG_subroutine_type &&
		   tag != DW_TAG_array_type && tag != DW_TAG_call_site &&
		   tag != DW_TAG_GNU_call_site;
}

static const uint8 *
end_of_unit(Dwarf_Die *unit)
{
	Dwarf_Off offset = dwarf_dieoffset(unit);
	Dwarf_Off next;

	require_dwarf(dwarf_nextcu(dwarf_cu_getdwarf(unit->cu),
							   offset - dwarf_cuoffset(unit), &next, NULL, NULL,
							   NULL, NULL) == 0);
	return (const uint8 *) unit->addr + (next - offset);
}

/*
 * Visits the DIEs below the unit's own in the order in which they are stored.
 *
 * A zero byte ends each list of children, and the parent's sibling follows it.
 * To ask libdw for that sibling would make it read all the children again.
 */
static void
read_entries(UnitReader *reader, Dwarf_Die *unit)
{
	ARRAY_OF(Enclosing) parents = {0}; /* what each is itself a part of */
	const uint8 *end = end_of_unit(unit);
	bool is_c = is_in_c(unit);
	Enclosing enclosing = {NO_SCOPE};
	Dwarf_Die die;
	int status = dwarf_child(unit, &die);

	while (status == 0)
	{
		int tag = dwarf_tag(&die);
		Enclosing inner = enclosing;
		Dwarf_Die next = {0};
		uint8 *at;

		if (tag == DW_TAG_subprogram)
			inner = add_function(reader, &die);
		else if (tag == DW_TAG_inlined_subroutine &&
				 enclosing.scope != NO_SCOPE)
			inner = add_call(reader, &die, enclosing);
		status = may_have_functions(tag, is_c) && dwarf_haschildren(&die) != 0
					 ? dwarf_child(&die, &next)
					 : 1;
		if (status == 0)
		{
			PUSH(parents) = enclosing;
			enclosing = inner;
		}
		else if (status == 1)
			status = dwarf_siblingof(&die, &next);
		die = next;
		if (status != 1 || next.addr == NULL)
			continue;
		for (at = next.addr; at < end && *at == 0 && parents.count > 0; at++)
			enclosing = parents.items[--parents.count];
		die = (Dwarf_Die){at, unit->cu};
		status = at < end && *at != 0 ? 0 : 1;
	}
	require_dwarf(status == 1);
	free(parents.items);
}

#define ST_SORT sort_pieces
#define ST_ELEMENT_TYPE Piece
#define ST_COMPARE(a, b)                                                       \
	((a)->range.start != (b)->range.start                                      \
		 ? ((a)->range.start < (b)->range.start ? -1 : 1)                      \
		 : (int) (a)->scope - (int) (b)->scope)
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static void
add_change(ScopeChanges *changes, uint64 start, uint32 scope)
{
	if (LAST(*changes).start == start)
		LAST(*changes).scope = scope;
	else if (LAST(*changes).scope != scope)
		PUSH(*changes) = (ScopeChange){start, scope};
}

/* Ends the open pieces that do not reach past this address. */
static void
close_pieces(Pieces *open, uint64 address, ScopeChanges *changes)
{
	while (open->count > 0 && LAST(*open).range.end <= address)
	{
		uint64 end = LAST(*open).range.end;

		while (open->count > 0 && LAST(*open).range.end <= end)
			open->count--;
		add_change(changes, end,
				   open->count > 0 ? LAST(*open).scope : NO_SCOPE);
	}
}

/*
 * A scope is numbered after its caller.  So of those that have an address, the
 * innermost has the highest number, and the open pieces are kept in that order.
 */
static ScopeChanges
innermost_scopes(Pieces pieces)
{
	ScopeChanges changes = {0};
	Pieces open = {0};

	sort_pieces(pieces.items, pieces.count);
	PUSH(changes) = (ScopeChange){0, NO_SCOPE};
	for (uint32 i = 0; i < pieces.count; i++)
	{
		Piece piece = pieces.items[i];
		uint32 at;

		close_pieces(&open, piece.range.start, &changes);
		PUSH(open) = piece;
		for (at = open.count - 1;
			 at > 0 && open.items[at - 1].scope > piece.scope; at--)
			open.items[at] = open.items[at - 1];
		open.items[at] = piece;
		add_change(&changes, piece.range.start, LAST(open).scope);
	}
	close_pieces(&open, PG_UINT64_MAX, &changes);
	free(open.items);
	return changes;
}

ScopeChanges
read_scopes(Dwarf_Die *unit, LineProgram *lines, const Layout *layout,
			Scopes *scopes)
{
	UnitReader reader = {lines, layout, scopes};
	ScopeChanges changes;

	read_entries(&reader, unit);
	changes = innermost_scopes(reader.pieces);
	free(reader.pieces.items);
	return changes;
}
