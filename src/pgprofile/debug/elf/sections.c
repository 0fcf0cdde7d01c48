/*
 * sections.c
 *		Prepares a mapped file's sections for libdw.
 *
 * libelf can decompress a section, but with zlib that takes a third of the time
 * for a whole file, and before version 0.189 it does not know zstd.
 */
#include "pgprofile/debug/elf/sections.h"

#include <libdeflate.h>
#include <zstd.h>

#include "pgprofile/debug/elf/child.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

/* DWARF shrinks to about a third, and deflate cannot do better than this. */
#define MAX_RATIO 1032

static bool
is_unused(const ElfSection *section)
{
	static const char *const unused[] = {
		".debug_aranges",	   ".debug_frame",	 ".debug_gnu_pubnames",
		".debug_gnu_pubtypes", ".debug_loc",	 ".debug_loclists",
		".debug_macinfo",	   ".debug_macro",	 ".debug_names",
		".debug_pubnames",	   ".debug_pubtypes"};

	for (size_t i = 0; i < lengthof(unused); i++)
	{
		if (section_is(section, unused[i]))
			return true;
	}
	return false;
}

static bool
unpack(uint32 method, Str packed, void *bytes, size_t size)
{
	struct libdeflate_decompressor *inflater;

	if (method == ELFCOMPRESS_ZSTD)
		return ZSTD_decompress(bytes, size, packed.data, packed.len) == size;
	if (method != ELFCOMPRESS_ZLIB)
		give_up("unsupported ELF file: it has compression method %u", method);
	if ((inflater = libdeflate_alloc_decompressor()) == NULL)
		give_up("out of memory");
	return libdeflate_zlib_decompress(inflater, packed.data, packed.len, bytes,
									  size, NULL) == LIBDEFLATE_SUCCESS;
}

/* Replaces the section's data.  False if that is damaged. */
static bool
decompress(const ElfFile *file, ElfSection *section)
{
	size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *data = elf_getdata(section->scn, NULL);
	GElf_Chdr header;
	Str packed;

	if (data == NULL || gelf_getchdr(section->scn, &header) == NULL ||
		header.ch_size / MAX_RATIO > data->d_size)
		return false;
	packed = (Str){(char *) data->d_buf + skipped, data->d_size - skipped};
	data->d_buf = pg_malloc(header.ch_size);
	data->d_size = section->header.sh_size = header.ch_size;
	data->d_type = ELF_T_BYTE;
	section->header.sh_flags &= ~SHF_COMPRESSED;
	return unpack(header.ch_type, packed, data->d_buf, data->d_size);
}

void
prepare_sections(const ElfFile *file)
{
	ElfSection section = {0};

	while (next_section(file, &section))
	{
		if (is_unused(&section))
			section.header.sh_type = SHT_NOBITS;
		else if (!section_has_bytes(&section) ||
				 !(section.header.sh_flags & SHF_COMPRESSED))
			continue;
		else if (!decompress(file, &section))
			give_up("invalid ELF file: could not decompress section %s",
					section.name);
		if (!gelf_update_shdr(section.scn, &section.header))
			give_up("invalid ELF file: %s", elf_errmsg(-1));
	}
}
