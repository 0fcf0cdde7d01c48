/*
 * find.c
 *		Finds the ELF files and source maps among files and directories.
 */
#include "pgprofile/debug/find.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "pgprofile/common/printable.h"
#include "pgprofile/common/walk.h"
#include "pgprofile/debug/elf.h"

#define ELF_MAGIC "\177ELF"

/* Enough of a file's start to tell what it is. */
#define START_BYTES 256

/* The files that were passed over for one reason. */
typedef struct Passed
{
	const char *reason;
	int count;
	char *first;
} Passed;

typedef struct Candidate
{
	FoundFile file;
	int position;	/* in the order of finding */
	bool is_named;	/* in the paths, and not found under one */
	bool is_merged; /* into another file's entry */
} Candidate;

typedef struct Search
{
	Candidate *candidates;
	int count;
	FoundFiles found;
	long room; /* in both arrays */
	Passed others;
	Passed objects;
	Passed nameless;
} Search;

static void
fail(Search *search, const char *path, const char *cause)
{
	pg_log_error("%s: %s", path, cause);
	search->found.failed++;
}

static void
pass_over(Search *search, Passed *passed, const char *path, bool is_named)
{
	if (is_named)
		fail(search, path, passed->reason);
	else if (passed->count++ == 0)
		passed->first = pg_strdup(path);
}

static void
report_passed(const Passed *passed)
{
	if (passed->count == 1)
		pg_log_info("skipped %s: %s", passed->first, passed->reason);
	else if (passed->count > 1)
		pg_log_info("skipped %s and %d more: %s", passed->first,
					passed->count - 1, passed->reason);
	free(passed->first);
}

/* Reads a file's first bytes as a string.  If it cannot, errno says why. */
static bool
read_start(const char *path, char start[START_BYTES])
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t length = fd < 0 ? -1 : pread(fd, start, START_BYTES - 1, 0);
	int cause = errno;

	if (fd >= 0)
		close(fd);
	start[Max(length, 0)] = '\0';
	errno = cause;
	return length >= 0;
}

/*
 * A source map is a JSON object, perhaps after a byte order mark or the line
 * that keeps a browser from running it.  Linkers write *.map files too.
 */
static bool
is_source_map(const char *path, const char *start, bool is_named)
{
	if (!is_named && !str_ends_with(str_of(path), STR(".map")))
		return false;
	if (str_starts_with(str_of(start), STR("\xEF\xBB\xBF")))
		start += 3;
	return start[strspn(start, " \t\r\n")] == '{' ||
		   str_starts_with(str_of(start), STR(")]}"));
}

static const char *
base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* The rest is what the path has after the file or directory that was named. */
static void
consider(Search *search, const char *path, const char *rest)
{
	bool is_named = rest[0] == '\0';
	Candidate candidate = {.position = search->count, .is_named = is_named};
	char start[START_BYTES];
	char *fault;

	if (!read_start(path, start))
	{
		/* A link to a package that is not installed is common, and harmless. */
		if (errno == ENOENT && !is_named)
			pass_over(search, &search->others, path, false);
		else
		{
			pg_log_error("%s: could not read: %m", path);
			search->found.failed++;
		}
	}
	else if (is_source_map(path, start, is_named))
		search->found.items[search->found.count++] = (FoundFile){
			DEBUG_SOURCE_MAP, pg_strdup(path),
			as_utf8(is_named ? base_name(path) : rest + strspn(rest, "/"))};
	else if (!str_starts_with(str_of(start), STR(ELF_MAGIC)))
		pass_over(search, &search->others, path, is_named);
	else if ((fault = elf_describe(path, &candidate.file)) == NULL)
		search->candidates[search->count++] = candidate;
	else
	{
		fail(search, path, fault);
		free(fault);
		found_file_free(&candidate.file);
	}
}

static bool
has_crc(const char *path, uint32 expected)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	unsigned char buffer[65536];
	uLong crc = 0;
	ssize_t length;

	if (fd < 0)
		return false;
	while ((length = read(fd, buffer, sizeof(buffer))) > 0)
		crc = crc32(crc, buffer, (uInt) length);
	close(fd);
	return length == 0 && crc == expected;
}

/* Makes the fuller file stand for the other one, which is of the same build. */
static void
merge_into(Candidate *fuller, Candidate *other)
{
	for (int i = 0; i < other->file.id_count; i++)
		found_file_add_id(&fuller->file, other->file.ids[i]);
	if (other->file.is_runnable && fuller->file.runnable_path == NULL)
		fuller->file.runnable_path = pg_strdup(other->file.path);
	fuller->is_named |= other->is_named;
	other->is_merged = true;
}

/*
 * Without a build id, only a name and a checksum tie a debug file to a program.
 */
static void
follow_debug_link(Search *search, Candidate *program)
{
	for (int i = 0; i < search->count; i++)
	{
		Candidate *target = &search->candidates[i];

		if (target != program && !target->is_merged &&
			!target->file.has_build_id &&
			strcmp(base_name(target->file.path), program->file.link_name) ==
				0 &&
			has_crc(target->file.path, program->file.link_crc))
		{
			merge_into(target, program);
			return;
		}
	}
}

static int
fullness(const FoundFile *file)
{
	return file->has_names ? 1 + (int) file->detail : 0;
}

static const char *
first_id(const Candidate *candidate)
{
	return candidate->file.id_count > 0 ? candidate->file.ids[0] : "";
}

/* By build, with the fullest file of each first. */
static int
compare_candidates(const void *first, const void *second)
{
	const Candidate *a = first;
	const Candidate *b = second;
	int order = strcmp(first_id(a), first_id(b));

	if (order == 0)
		order = fullness(&b->file) - fullness(&a->file);
	return order != 0 ? order : a->position - b->position;
}

static int
compare_with_id(const void *id, const void *candidate)
{
	return strcmp(id, first_id(candidate));
}

static void
find_alternate(Search *search, FoundFile *file)
{
	Candidate *alternate =
		bsearch(file->alt_id, search->candidates, search->count,
				sizeof(Candidate), compare_with_id);

	if (alternate == NULL)
		return;
	alternate->is_merged = true;
	if (file->alt_path == NULL)
		file->alt_path = pg_strdup(alternate->file.path);
}

static void
merge_builds(Search *search)
{
	Candidate *all = search->candidates;

	qsort(all, search->count, sizeof(Candidate), compare_candidates);
	for (int i = 0, fullest = 0; i < search->count; i++)
	{
		if (i > 0 && all[i].file.id_count > 0 &&
			strcmp(first_id(&all[i]), first_id(&all[fullest])) == 0)
			merge_into(&all[fullest], &all[i]);
		else
			fullest = i;
		if (all[i].file.alt_id != NULL)
			find_alternate(search, &all[i].file);
	}
	for (int i = 0; i < search->count; i++)
	{
		if (!all[i].is_merged && !all[i].file.has_build_id &&
			all[i].file.link_name != NULL)
			follow_debug_link(search, &all[i]);
	}
}

/* Returns whether the file has become an entry of the result. */
static bool
keep(Search *search, const Candidate *candidate)
{
	const FoundFile *file = &candidate->file;

	if (candidate->is_merged)
		return false;
	if (!file->is_program)
		pass_over(search, &search->objects, file->path, candidate->is_named);
	else if (!file->has_names)
		pass_over(search, &search->nameless, file->path, candidate->is_named);
	else if (file->id_count == 0)
		fail(search, file->path,
			 "the debug file has no build id, and the program that links to it "
			 "was not found with it");
	else
	{
		search->found.items[search->found.count++] = *file;
		return true;
	}
	return false;
}

static void
search_tree(Search *search, char *root)
{
	/* Debug packages keep their files in .build-id and .dwz. */
	Walk walk = {.takes_hidden = true};

	walk_tree(&walk, root);
	search->found.failed += (int) walk.failed;
	search->room += walk.file_count;
	search->candidates =
		pg_realloc(search->candidates, search->room * sizeof(Candidate));
	search->found.items =
		pg_realloc(search->found.items, search->room * sizeof(FoundFile));
	for (SimpleStringListCell *file = walk.files.head; file;)
	{
		SimpleStringListCell *next = file->next;

		consider(search, file->val, file->val + strlen(root));
		free(file);
		file = next;
	}
}

FoundFiles
find_debug_files(char *const *paths, int count)
{
	Search search = {.others = {"neither an ELF file nor a source map"},
					 .objects = {"neither a program nor a shared library"},
					 .nameless = {"stripped of all names"}};

	for (int i = 0; i < count; i++)
		search_tree(&search, paths[i]);
	merge_builds(&search);
	for (int i = 0; i < search.count; i++)
	{
		if (!keep(&search, &search.candidates[i]))
			found_file_free(&search.candidates[i].file);
	}
	free(search.candidates);
	report_passed(&search.others);
	report_passed(&search.objects);
	report_passed(&search.nameless);
	return search.found;
}
