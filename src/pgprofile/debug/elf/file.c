/*
 * file.c
 *		An open ELF file, and its sections.
 */
#include "pgprofile/debug/elf/file.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

static void
start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static bool
is_in_file(const ElfFile *file, uint64 offset, uint64 size)
{
	return offset <= (uint64) file->size && size <= file->size - offset;
}

/*
 * libelf takes a file whose section headers are cut off for one that has none.
 */
static char *
check_sections(ElfFile *file)
{
	const GElf_Ehdr *header = &file->header;
	ElfSection section = {0};
	size_t count = 0;

	if (!is_in_file(file, header->e_shoff,
					(uint64) header->e_shnum * header->e_shentsize))
		return pg_strdup("invalid ELF file: it is cut short");
	if (elf_getshdrnum(file->elf, &count) != 0 ||
		elf_getshdrstrndx(file->elf, &file->section_names) != 0)
		return psprintf("invalid ELF file: %s", elf_errmsg(-1));
	for (size_t i = 1; i < count; i++)
	{
		if (!next_section(file, &section))
			return psprintf("invalid ELF file: section %zu: %s", i,
							elf_errmsg(-1));
		if (section_has_bytes(&section) &&
			!is_in_file(file, section.header.sh_offset, section.header.sh_size))
			return psprintf("invalid ELF file: section %zu is cut short", i);
	}
	return NULL;
}

char *
elf_file_open(const char *path, bool mapped, ElfFile *file)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct stat status;

	pthread_once(&once, start_libelf);
	*file = (ElfFile){open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
	if (file->fd < 0 || fstat(file->fd, &status) != 0)
		return psprintf("could not open: %m");
	if (!S_ISREG(status.st_mode))
		return pg_strdup("not a regular file");
	file->size = status.st_size;
	file->elf = elf_begin(file->fd,
						  mapped ? ELF_C_READ_MMAP_PRIVATE : ELF_C_READ, NULL);
	if (file->elf == NULL || gelf_getehdr(file->elf, &file->header) == NULL)
		return pg_strdup("invalid ELF file: its header is wrong or cut short");
	return check_sections(file);
}

void
elf_file_close(ElfFile *file)
{
	elf_end(file->elf);
	if (file->fd >= 0)
		close(file->fd);
}

bool
next_section(const ElfFile *file, ElfSection *section)
{
	section->scn = elf_nextscn(file->elf, section->scn);
	if (section->scn == NULL ||
		gelf_getshdr(section->scn, &section->header) == NULL)
		return false;
	section->name =
		elf_strptr(file->elf, file->section_names, section->header.sh_name);
	return section->name != NULL;
}

bool
section_is(const ElfSection *section, const char *name)
{
	return strcmp(section->name, name) == 0 ||
		   (strncmp(section->name, ".z", 2) == 0 &&
			strcmp(section->name + 2, name + 1) == 0);
}

static bool
find_section(const ElfFile *file, const char *name, ElfSection *section)
{
	*section = (ElfSection){0};
	while (next_section(file, section))
	{
		if (section_is(section, name) && section_has_bytes(section))
			return true;
	}
	return false;
}

bool
has_section(const ElfFile *file, const char *name)
{
	ElfSection section;

	return find_section(file, name, &section);
}

Str
section_bytes(const ElfFile *file, const char *name)
{
	ElfSection section;
	Elf_Data *data;

	if (!find_section(file, name, &section) ||
		(section.header.sh_flags & SHF_COMPRESSED) ||
		(data = elf_getdata(section.scn, NULL)) == NULL)
		return NO_STR;
	return (Str){data->d_buf, data->d_size};
}

SymbolTable
symbol_table(const ElfFile *file)
{
	SymbolTable table = {0};
	ElfSection section = {0};

	while (next_section(file, &section))
	{
		uint32 type = section.header.sh_type;

		if (type == SHT_SYMTAB || (type == SHT_DYNSYM && table.data == NULL))
			table = (SymbolTable){elf_getdata(section.scn, NULL),
								  section.header.sh_link, type == SHT_DYNSYM};
	}
	return table;
}

bool
next_function(SymbolTable *table, GElf_Sym *symbol)
{
	while (table->data && gelf_getsym(table->data, table->next++, symbol))
	{
		int type = GELF_ST_TYPE(symbol->st_info);

		if ((type == STT_FUNC || type == STT_GNU_IFUNC) &&
			symbol->st_shndx != SHN_UNDEF)
			return true;
	}
	return false;
}
