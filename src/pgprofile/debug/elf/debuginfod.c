/*
 * debuginfod.c
 *		Fetches a build's debug file with libdebuginfod.
 *
 * The library takes whatever a server sends, and keeps it in a cache on disk.
 * So each file's id is checked here, and a bad file is removed from the cache.
 */
#include "pgprofile/debug/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <unistd.h>

#include "pgprofile/common/clock.h"
#include "pgprofile/debug/elf.h"

/* By default, the library lets a download take any time and any space. */
#define MAX_SECONDS 1800
#define MAX_BYTES (INT64CONST(4) << 30)

typedef struct Download
{
	bool (*is_abandoned)(void);
	double deadline;
	bool is_past_limit;
} Download;

static int
must_stop(debuginfod_client *client, long bytes, long expected_bytes)
{
	Download *download = debuginfod_get_user_data(client);

	download->is_past_limit |= Max(bytes, expected_bytes) > MAX_BYTES ||
							   steady_time() > download->deadline;
	return download->is_past_limit || download->is_abandoned();
}

/* Downloads and describes a file.  Sets *path if the cache now has one. */
static Fetched
fetch_file(debuginfod_client *client, const char *id, FoundFile *file,
		   char **path, char **fault)
{
	const Download *download = debuginfod_get_user_data(client);
	int fd =
		debuginfod_find_debuginfo(client, (const unsigned char *) id, 0, path);

	if (fd < 0 && download->is_past_limit)
	{
		*fault = psprintf("the download exceeds %d GB or %d minutes",
						  (int) (MAX_BYTES >> 30), MAX_SECONDS / 60);
		return FETCH_FAILED;
	}
	if (fd == -ENOENT)
		return FETCHED_NOTHING;
	if (fd < 0)
	{
		errno = -fd;
		*fault = psprintf("%m");
		return FETCH_FAILED;
	}
	close(fd);
	*fault = elf_describe(*path, file);
	if (*fault == NULL &&
		!(file->has_build_id && strcmp(file->ids[0], id) == 0))
		*fault = pg_strdup("the file is of another build");
	return *fault ? FETCHED_BAD_FILE : FETCHED_FILE;
}

static Fetched
fetch_alternate(debuginfod_client *client, FoundFile *file, char **fault)
{
	FoundFile alternate = {0};
	Fetched fetched =
		fetch_file(client, file->alt_id, &alternate, &file->alt_path, fault);

	found_file_free(&alternate);
	if (fetched == FETCHED_BAD_FILE)
		unlink(file->alt_path);
	if (fetched != FETCHED_NOTHING)
		return fetched;
	*fault =
		psprintf("no server has its dwz file, whose id is %s", file->alt_id);
	return FETCHED_BAD_FILE;
}

Fetched
debuginfod_fetch(const char *id, bool (*is_abandoned)(void), StringInfo value,
				 char **fault)
{
	Download download = {is_abandoned, steady_time() + MAX_SECONDS};
	debuginfod_client *client = debuginfod_begin();
	FoundFile file = {0};
	char *path = NULL;
	Fetched fetched;

	if (client == NULL)
	{
		*fault = psprintf("could not start libdebuginfod: %m");
		return FETCH_FAILED;
	}
	debuginfod_set_user_data(client, &download);
	debuginfod_set_progressfn(client, must_stop);

	fetched = fetch_file(client, id, &file, &path, fault);
	if (fetched == FETCHED_FILE && file.alt_id && file.alt_path == NULL)
		fetched = fetch_alternate(client, &file, fault);
	if (fetched == FETCHED_FILE)
	{
		*fault = file.has_names ? elf_convert(&file, value)
								: pg_strdup("the file has no names");
		if (*fault != NULL)
			fetched = FETCHED_BAD_FILE;
	}
	if (fetched == FETCHED_BAD_FILE)
		unlink(path);

	found_file_free(&file);
	free(path);
	debuginfod_end(client);
	return fetched;
}
