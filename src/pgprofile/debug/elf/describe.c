/*
 * describe.c
 *		Works out an ELF file's ids, and what it has to tell.
 */
#include "pgprofile/debug/elf.h"

#include <unistd.h>

#include "common/cryptohash.h"
#include "common/sha2.h"
#include "common/string.h"
#include "port/pg_bswap.h"

#include "pgprofile/debug/elf/file.h"

#define NT_GO_BUILD_ID 4

/* A longer note is not taken for an id. */
#define MAX_ID_BYTES 256

/* The length of the htlhash, and of Sentry's debug id. */
#define SHORT_ID_BYTES 16

/* How much of each end of a file the htlhash covers. */
#define HASHED_BYTES 4096

#define SYSTEM_BUILD_IDS "/usr/lib/debug/.build-id"

static char *
to_hex(Str bytes)
{
	char *hex = pg_malloc0(2 * bytes.len + 1);

	for (size_t i = 0; i < bytes.len; i++)
		sprintf(hex + 2 * i, "%02x", (unsigned char) bytes.data[i]);
	return hex;
}

static void
add_hex_id(FoundFile *found, Str bytes)
{
	char *hex = to_hex(bytes);

	found_file_add_id(found, hex);
	free(hex);
}

/* The content of the note of this owner and type, or NO_STR. */
static Str
find_note(const ElfFile *file, const char *owner, uint32 type)
{
	ElfSection section = {0};

	while (next_section(file, &section))
	{
		Elf_Data *data = section.header.sh_type == SHT_NOTE
							 ? elf_getdata(section.scn, NULL)
							 : NULL;
		size_t at = 0;
		size_t name;
		size_t content;
		GElf_Nhdr note;

		while (data && (at = gelf_getnote(data, at, &note, &name, &content)))
		{
			const char *bytes = data->d_buf;

			if (note.n_type == type && note.n_namesz > strlen(owner) &&
				strncmp(bytes + name, owner, note.n_namesz) == 0 &&
				note.n_descsz > 0 && note.n_descsz <= MAX_ID_BYTES)
				return (Str){bytes + content, note.n_descsz};
		}
	}
	return NO_STR;
}

static Str
gnu_build_id(const ElfFile *file)
{
	return find_note(file, "GNU", NT_GNU_BUILD_ID);
}

/*
 * Sentry's debug id is the GNU build id, cut or padded to 16 bytes.  For a file
 * without one it is a checksum of the first page of code.  Two builds may well
 * share that, so it is not used.
 */
static void
add_linker_ids(const ElfFile *file, FoundFile *found)
{
	Str gnu = gnu_build_id(file);
	Str go = find_note(file, "Go", NT_GO_BUILD_ID);

	if (gnu.data)
	{
		char debug_id[SHORT_ID_BYTES] = {0};

		memcpy(debug_id, gnu.data, Min(gnu.len, sizeof(debug_id)));
		add_hex_id(found, gnu);
		add_hex_id(found, (Str){debug_id, sizeof(debug_id)});
	}
	if (go.data)
	{
		char *text = pnstrdup(go.data, go.len);

		if (text[0] != '\0' && pg_is_ascii(text))
			found_file_add_id(found, text);
		free(text);
	}
	found->has_build_id = found->id_count > 0;
}

/*
 * OpenTelemetry's htlhash is a SHA-256 of the file's head, its tail, and its
 * length as 8 big-endian bytes.
 */
static char *
add_htlhash(const ElfFile *file, FoundFile *found)
{
	ssize_t part = Min(file->size, HASHED_BYTES);
	uint64 length = pg_hton64(file->size);
	uint8 bytes[2 * HASHED_BYTES + sizeof(length)];
	uint8 digest[PG_SHA256_DIGEST_LENGTH];
	pg_cryptohash_ctx *hash;
	bool is_hashed;

	if (pread(file->fd, bytes, part, 0) != part ||
		pread(file->fd, bytes + part, part, file->size - part) != part)
		return psprintf("could not read: %m");
	memcpy(bytes + 2 * part, &length, sizeof(length));
	hash = pg_cryptohash_create(PG_SHA256);
	is_hashed =
		pg_cryptohash_init(hash) == 0 &&
		pg_cryptohash_update(hash, bytes, 2 * part + sizeof(length)) == 0 &&
		pg_cryptohash_final(hash, digest, sizeof(digest)) == 0;
	pg_cryptohash_free(hash);
	if (!is_hashed)
		return pg_strdup("could not compute SHA-256");
	add_hex_id(found, (Str){(char *) digest, SHORT_ID_BYTES});
	return NULL;
}

/* The section has a name, padding to four bytes, and the CRC of that file. */
static void
read_debug_link(const ElfFile *file, FoundFile *found)
{
	Str link = section_bytes(file, ".gnu_debuglink");
	const uint8 *crc;

	if (link.len <= sizeof(uint32))
		return;
	crc = (const uint8 *) link.data + link.len - sizeof(uint32);
	found->link_name = pnstrdup(link.data, link.len - sizeof(uint32));
	for (int i = 0; i < 4; i++)
		found->link_crc =
			found->link_crc << 8 | crc[elf_is_big_endian(file) ? i : 3 - i];
}

/* Takes over the path, and keeps it if it is that of the dwz file. */
static void
try_alternate(FoundFile *found, char *path, Str id)
{
	ElfFile file;
	char *fault = elf_file_open(path, false, &file);

	if (fault == NULL && str_equal(gnu_build_id(&file), id))
		found->alt_path = path;
	else
		free(path);
	elf_file_close(&file);
	free(fault);
}

/* The section has a path, a zero byte, and the build id of that file. */
static char *
read_alternate_link(const ElfFile *file, FoundFile *found)
{
	Str link = section_bytes(file, ".gnu_debugaltlink");
	const char *slash = strrchr(found->path, '/');
	size_t length;
	Str id;

	if (link.data == NULL)
		return NULL;
	length = strnlen(link.data, link.len) + 1;
	if (length >= link.len || link.len - length > MAX_ID_BYTES)
		return pg_strdup("invalid section .gnu_debugaltlink");
	id = (Str){link.data + length, link.len - length};
	found->alt_id = to_hex(id);

	length = link.data[0] == '/' || !slash ? 0 : slash + 1 - found->path;
	try_alternate(found,
				  psprintf("%.*s%s", (int) length, found->path, link.data), id);
	if (found->alt_path == NULL)
		try_alternate(found,
					  psprintf(SYSTEM_BUILD_IDS "/%.2s/%s.debug", found->alt_id,
							   found->alt_id + 2),
					  id);
	return NULL;
}

static void
read_detail(const ElfFile *file, FoundFile *found)
{
	SymbolTable symbols = symbol_table(file);
	ElfSection section = {0};
	GElf_Sym symbol;

	while (next_section(file, &section))
		found->is_runnable |=
			section_is_code(&section) && section_has_bytes(&section);
	found->has_names = true;
	if (has_section(file, ".debug_info") && has_section(file, ".debug_line"))
		found->detail = DEBUG_LINES;
	else if (next_function(&symbols, &symbol))
		found->detail = symbols.is_dynamic ? DEBUG_EXPORTS : DEBUG_SYMBOLS;
	else
		found->has_names = false;
}

static char *
describe(const ElfFile *file, FoundFile *found)
{
	char *fault = NULL;

	add_linker_ids(file, found);
	found->is_program =
		file->header.e_type == ET_EXEC || file->header.e_type == ET_DYN;
	if (!found->is_program)
		return NULL;
	read_detail(file, found);
	read_debug_link(file, found);
	if (found->is_runnable)
	{
		found->runnable_path = pg_strdup(found->path);
		fault = add_htlhash(file, found);
	}
	if (fault == NULL && found->detail == DEBUG_LINES)
		fault = read_alternate_link(file, found);
	return fault;
}

char *
elf_describe(const char *path, FoundFile *file)
{
	ElfFile opened;
	char *fault = elf_file_open(path, false, &opened);

	*file = (FoundFile){DEBUG_NATIVE, pg_strdup(path)};
	if (fault == NULL)
		fault = describe(&opened, file);
	elf_file_close(&opened);
	return fault;
}
