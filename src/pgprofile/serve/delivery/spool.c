/*
 * spool.c
 *		A directory that holds batches until the database takes them.
 *
 * A batch is a file, TIME-SERIAL.batch, with a "+" for each attempt that has
 * failed.  It is written as a .partial and renamed, so a crash leaves a whole
 * batch or one that was never acknowledged.  Removal is not synced: a file that
 * comes back is a repeat, which the store knows by its key.
 */
#include "pgprofile/serve/delivery/spool.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/counters.h"
#include "pgprofile/serve/delivery/spool_file.h"
#include "pgprofile/serve/threads.h"

#define BLOCK_BYTES 4096
#define MAX_ATTEMPTS 3

/* So that bad requests cannot fill the disk. */
#define REJECTED "rejected"
#define MAX_REJECTED_FILES 1000
#define MAX_REJECTED_BYTES (config.spool_bytes / 10)

static int directory;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static SpoolUsage usage;
static int64 unmet_bytes; /* of the last write, if it failed */
static int64 serial;

static int64
on_disk(int64 bytes)
{
	return TYPEALIGN64(BLOCK_BYTES, bytes);
}

static int64
size_of(int folder, const char *name)
{
	struct stat status;

	return fstatat(folder, name, &status, 0) == 0 ? on_disk(status.st_size) : 0;
}

static bool
is_batch(const char *name)
{
	return fnmatch("[0-9]*.batch*", name, 0) == 0;
}

/* Adds up the batches of a folder, and removes what a crash has left there. */
static SpoolUsage
survey(const char *folder)
{
	int fd = openat(directory, folder, O_RDONLY | O_DIRECTORY);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	SpoolUsage found = {0};
	struct dirent *entry;

	while (listing && (entry = readdir(listing)) != NULL)
	{
		if (fnmatch("[0-9]*.partial", entry->d_name, 0) == 0)
			unlinkat(fd, entry->d_name, 0);
		else if (is_batch(entry->d_name))
		{
			found.files++;
			found.bytes += size_of(fd, entry->d_name);
		}
	}
	if (listing)
		closedir(listing);
	return found;
}

void
spool_open(void)
{
	char *path = pg_strdup(config.spool);
	int parent;

	if (pg_mkdir_p(path, S_IRWXU) != 0 ||
		(directory = open(config.spool, O_RDONLY | O_DIRECTORY)) < 0 ||
		access(config.spool, W_OK) != 0)
		pg_fatal("could not use the spool \"%s\": %m", config.spool);
	pfree(path);
	if (flock(directory, LOCK_EX | LOCK_NB) != 0)
		pg_fatal("another server has the spool \"%s\": %m", config.spool);

	/* The directory may be new.  A parent that we cannot read is not ours. */
	parent = openat(directory, "..", O_RDONLY | O_DIRECTORY);
	if (parent >= 0 && (fsync(parent) != 0 || close(parent) != 0))
		pg_fatal("could not sync the spool \"%s\": %m", config.spool);

	usage = survey(".");
	if (usage.files > 0)
		log_message(PG_LOG_INFO, "the spool holds %lld requests",
					(long long) usage.files);
}

/* Takes a file off the usage.  "unmet" is its size if it was never written. */
static void
release(int64 bytes, int64 unmet)
{
	pthread_mutex_lock(&lock);
	usage.files--;
	usage.bytes -= bytes;
	unmet_bytes = unmet;
	pthread_mutex_unlock(&lock);
}

/* Sets errno if it fails. */
static bool
write_file(const char *name, const StringInfoData *content)
{
	int fd =
		openat(directory, name, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "wb");
	bool is_written = file &&
					  fwrite(content->data, content->len, 1, file) == 1 &&
					  fflush(file) == 0 && fsync(fd) == 0;
	int cause = errno;

	if (file)
		(void) fclose(file);
	errno = cause;
	return is_written;
}

bool
spool_write(const Batch *batch, Refusal *refusal)
{
	StringInfoData content;
	char partial[64];
	char name[64];
	bool fits;
	int64 bytes;

	initStringInfo(&content);
	spool_file_encode(batch, &content);
	bytes = on_disk(content.len);

	pthread_mutex_lock(&lock);
	usage.files++;
	usage.bytes += bytes;
	fits = usage.bytes <= config.spool_bytes;
	unmet_bytes = 0;
	serial++;
	snprintf(partial, sizeof(partial), "%lld.partial", (long long) serial);
	snprintf(name, sizeof(name), "%lld-%lld.batch", (long long) wall_time(),
			 (long long) serial);
	pthread_mutex_unlock(&lock);

	if (!fits)
		refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
			   "the database is away, and the spool is full");
	else if (write_file(partial, &content) &&
			 renameat(directory, partial, directory, name) == 0)
	{
		/* The file may be replayed already, so it stays even if this fails. */
		pfree(content.data);
		return fsync(directory) == 0 ||
			   refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
					  "could not sync the spool: %m");
	}
	else
	{
		refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
			   "the database is away, and the spool cannot be written: %m");
		unlinkat(directory, partial, 0);
	}
	release(bytes, bytes);
	pfree(content.data);
	return false;
}

SpoolUsage
spool_usage(void)
{
	struct statvfs disk;
	SpoolUsage now;
	int64 wanted;

	pthread_mutex_lock(&lock);
	now = usage;
	wanted = Max(unmet_bytes, BLOCK_BYTES);
	pthread_mutex_unlock(&lock);

	now.is_full = now.bytes + wanted > config.spool_bytes ||
				  fstatvfs(directory, &disk) != 0 ||
				  disk.f_bavail * disk.f_frsize < wanted;
	return now;
}

bool
spool_visit(bool (*visit)(const char *name))
{
	struct dirent **entries;
	int found = scandir(config.spool, &entries, NULL, alphasort);
	bool goes_on = true;

	if (found < 0)
	{
		log_sparingly("could not list the spool: %m");
		return false;
	}
	for (int i = 0; i < found; i++)
	{
		if (goes_on && is_batch(entries[i]->d_name))
			goes_on = visit(entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return goes_on;
}

bool
spool_read(const char *name, Batch *batch, Refusal *refusal)
{
	int fd = openat(directory, name, O_RDONLY);
	int64 size = Min(size_of(directory, name), PG_INT32_MAX);
	char *content = palloc(size);
	ssize_t length = fd < 0 ? -1 : read(fd, content, size);
	bool is_read;

	if (length < 0)
		is_read = refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
						 "could not read \"%s\" in the spool: %m", name);
	else
		is_read = spool_file_decode(batch, (Bytes){content, length}, refusal);
	if (fd >= 0)
		close(fd);
	pfree(content);
	return is_read;
}

void
spool_remove(const char *name)
{
	int64 bytes = size_of(directory, name);

	if (unlinkat(directory, name, 0) == 0)
		release(bytes, 0);
	else
		log_sparingly("could not remove \"%s\" from the spool: %m", name);
}

void
spool_note_failure(const char *name, const char *reason)
{
	char marked[MAXPGPATH];

	snprintf(marked, sizeof(marked), "%s+", name);
	if (strlen(strchr(marked, '+')) >= MAX_ATTEMPTS ||
		renameat(directory, name, directory, marked) != 0)
		spool_set_aside(name, reason);
}

void
spool_set_aside(const char *name, const char *reason)
{
	int64 bytes = size_of(directory, name);
	SpoolUsage rejected = survey(REJECTED);
	char path[MAXPGPATH];

	snprintf(path, sizeof(path), REJECTED "/%s", name);
	mkdirat(directory, REJECTED, S_IRWXU);
	if (rejected.files < MAX_REJECTED_FILES &&
		rejected.bytes + bytes <= MAX_REJECTED_BYTES &&
		renameat(directory, name, directory, path) == 0)
	{
		release(bytes, 0);
		log_sparingly("set aside %s/%s: %s", config.spool, path, reason);
	}
	else
	{
		spool_remove(name);
		log_sparingly("removed %s, for which %s/" REJECTED " has no room: %s",
					  name, config.spool, reason);
	}
	count(COUNT_DROPPED, 1);
}
