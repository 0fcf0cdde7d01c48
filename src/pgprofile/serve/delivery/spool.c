/*
 * spool.c
 *		A directory that holds files until their receiver takes them.
 *
 * A file is named TIME-SERIAL.SUFFIX, with a "+" for each attempt that has
 * failed.  It is written as a .partial and renamed, so a crash leaves a whole
 * file or one that was never acknowledged.  Removal is not synced: a file that
 * comes back is a repeat, which the store knows by its key and Sentry by its
 * event's id.
 */
#include "pgprofile/serve/delivery/spool.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "pgprofile/serve/counters.h"
#include "pgprofile/serve/threads.h"

#define BLOCK_BYTES 4096
#define MAX_ATTEMPTS 3

/* More than we ever write.  Of a longer file, only so much is read. */
#define MAX_FILE_BYTES (INT64CONST(512) * 1024 * 1024)

/* So that bad requests cannot fill the disk. */
#define REJECTED "rejected"
#define MAX_REJECTED_FILES 1000
#define MAX_REJECTED_BYTES(spool) ((spool)->max_bytes / 10)

struct Spool
{
	char *path;
	const char *suffix;
	const char *pattern; /* of the names of whole files */
	int64 max_bytes;
	int directory;

	pthread_mutex_t lock; /* for the rest */
	SpoolUsage usage;
	int64 unmet_bytes; /* of the last write, if it failed */
	int64 serial;
};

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
is_whole(const Spool *spool, const char *name)
{
	return fnmatch(spool->pattern, name, 0) == 0;
}

/* Adds up the files of a folder, and removes what a crash has left there. */
static SpoolUsage
survey(const Spool *spool, const char *folder)
{
	int fd = openat(spool->directory, folder, O_RDONLY | O_DIRECTORY);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	SpoolUsage found = {0};
	struct dirent *entry;

	while (listing && (entry = readdir(listing)) != NULL)
	{
		if (fnmatch("[0-9]*.partial", entry->d_name, 0) == 0)
			unlinkat(fd, entry->d_name, 0);
		else if (is_whole(spool, entry->d_name))
		{
			found.files++;
			found.bytes += size_of(fd, entry->d_name);
		}
	}
	if (listing)
		closedir(listing);
	return found;
}

Spool *
spool_open(const char *path, const char *suffix, int64 max_bytes)
{
	Spool *spool = pg_malloc(sizeof(Spool));
	int parent;

	*spool = (Spool){.path = pg_strdup(path),
					 .suffix = suffix,
					 .pattern = psprintf("[0-9]*.%s*", suffix),
					 .max_bytes = max_bytes};
	pthread_mutex_init(&spool->lock, NULL);
	if (pg_mkdir_p(spool->path, S_IRWXU) != 0 ||
		(spool->directory = open(spool->path, O_RDONLY | O_DIRECTORY)) < 0 ||
		access(spool->path, W_OK) != 0)
		pg_fatal("could not use the spool \"%s\": %m", spool->path);
	if (flock(spool->directory, LOCK_EX | LOCK_NB) != 0)
		pg_fatal("another server has the spool \"%s\": %m", spool->path);

	/* The directory may be new.  A parent that we cannot read is not ours. */
	parent = openat(spool->directory, "..", O_RDONLY | O_DIRECTORY);
	if (parent >= 0 && (fsync(parent) != 0 || close(parent) != 0))
		pg_fatal("could not sync the spool \"%s\": %m", spool->path);

	spool->usage = survey(spool, ".");
	return spool;
}

/* Takes a file off the usage.  "unmet" is its size if it was never written. */
static void
release(Spool *spool, int64 bytes, int64 unmet)
{
	pthread_mutex_lock(&spool->lock);
	spool->usage.files--;
	spool->usage.bytes -= bytes;
	spool->unmet_bytes = unmet;
	pthread_mutex_unlock(&spool->lock);
}

/* Sets errno if it fails. */
static bool
write_file(const Spool *spool, const char *name, Bytes content)
{
	int fd = openat(spool->directory, name, O_WRONLY | O_CREAT | O_EXCL,
					S_IRUSR | S_IWUSR);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "wb");
	bool is_written = file &&
					  fwrite(content.data, content.length, 1, file) == 1 &&
					  fflush(file) == 0 && fsync(fd) == 0;
	int cause = errno;

	if (file)
		(void) fclose(file);
	errno = cause;
	return is_written;
}

bool
spool_write(Spool *spool, Bytes content, Refusal *refusal)
{
	int64 bytes = on_disk(content.length);
	char partial[64];
	char name[64];
	bool fits;

	pthread_mutex_lock(&spool->lock);
	spool->usage.files++;
	spool->usage.bytes += bytes;
	fits = spool->usage.bytes <= spool->max_bytes;
	spool->unmet_bytes = 0;
	spool->serial++;
	snprintf(partial, sizeof(partial), "%lld.partial",
			 (long long) spool->serial);
	snprintf(name, sizeof(name), "%lld-%lld.%s", (long long) wall_time(),
			 (long long) spool->serial, spool->suffix);
	pthread_mutex_unlock(&spool->lock);

	if (!fits)
		refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE, "the spool is full");
	else if (write_file(spool, partial, content) &&
			 renameat(spool->directory, partial, spool->directory, name) == 0)
	{
		/* The file may be replayed already, so it stays even if this fails. */
		return fsync(spool->directory) == 0 ||
			   refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
					  "could not sync the spool: %m");
	}
	else
	{
		refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
			   "the spool cannot be written: %m");
		unlinkat(spool->directory, partial, 0);
	}
	release(spool, bytes, bytes);
	return false;
}

SpoolUsage
spool_usage(Spool *spool)
{
	struct statvfs disk;
	SpoolUsage now;
	int64 wanted;

	pthread_mutex_lock(&spool->lock);
	now = spool->usage;
	wanted = Max(spool->unmet_bytes, BLOCK_BYTES);
	pthread_mutex_unlock(&spool->lock);

	now.is_full = now.bytes + wanted > spool->max_bytes ||
				  fstatvfs(spool->directory, &disk) != 0 ||
				  disk.f_bavail * disk.f_frsize < wanted;
	return now;
}

bool
spool_visit(Spool *spool, SpoolVisitor *visit, void *argument)
{
	struct dirent **entries;
	int found = scandir(spool->path, &entries, NULL, alphasort);
	bool goes_on = true;

	if (found < 0)
	{
		log_sparingly("could not list the spool: %m");
		return false;
	}
	for (int i = 0; i < found; i++)
	{
		if (goes_on && is_whole(spool, entries[i]->d_name))
			goes_on = visit(entries[i]->d_name, argument);
		free(entries[i]);
	}
	free(entries);
	return goes_on;
}

bool
spool_read(Spool *spool, const char *name, StringInfo content, Refusal *refusal)
{
	int fd = openat(spool->directory, name, O_RDONLY);
	int size = Min(size_of(spool->directory, name), MAX_FILE_BYTES);
	ssize_t length;

	enlargeStringInfo(content, size);
	length = fd < 0 ? -1 : read(fd, content->data + content->len, size);
	if (length < 0)
		refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
			   "could not read \"%s\" in the spool: %m", name);
	else
		content->len += (int) length;
	content->data[content->len] = '\0';
	if (fd >= 0)
		close(fd);
	return length >= 0;
}

void
spool_remove(Spool *spool, const char *name)
{
	int64 bytes = size_of(spool->directory, name);

	if (unlinkat(spool->directory, name, 0) == 0)
		release(spool, bytes, 0);
	else
		log_sparingly("could not remove \"%s\" from the spool: %m", name);
}

void
spool_note_failure(Spool *spool, const char *name, const char *reason)
{
	char marked[MAXPGPATH];

	snprintf(marked, sizeof(marked), "%s+", name);
	if (strlen(strchr(marked, '+')) >= MAX_ATTEMPTS ||
		renameat(spool->directory, name, spool->directory, marked) != 0)
		spool_set_aside(spool, name, reason);
}

void
spool_set_aside(Spool *spool, const char *name, const char *reason)
{
	int64 bytes = size_of(spool->directory, name);
	SpoolUsage rejected = survey(spool, REJECTED);
	char path[MAXPGPATH];

	snprintf(path, sizeof(path), REJECTED "/%s", name);
	mkdirat(spool->directory, REJECTED, S_IRWXU);
	if (rejected.files < MAX_REJECTED_FILES &&
		rejected.bytes + bytes <= MAX_REJECTED_BYTES(spool) &&
		renameat(spool->directory, name, spool->directory, path) == 0)
	{
		release(spool, bytes, 0);
		log_sparingly("set aside %s/%s: %s", spool->path, path, reason);
	}
	else
	{
		spool_remove(spool, name);
		log_sparingly("removed %s, for which %s/" REJECTED " has no room: %s",
					  name, spool->path, reason);
	}
	count(COUNT_DROPPED, 1);
}
