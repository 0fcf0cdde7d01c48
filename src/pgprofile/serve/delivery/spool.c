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
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "pgprofile/common/clock.h"
#include "pgprofile/serve/counters.h"

#define BLOCK_BYTES 4096
#define MAX_ATTEMPTS 3

/* More than we ever write.  Of a longer file, only so much is read. */
#define MAX_FILE_BYTES (INT64CONST(512) * 1024 * 1024)

#define REJECTED "rejected"

struct Spool
{
	char *path;
	const char *suffix;
	const char *pattern; /* of the names of whole files */
	int64 max_bytes;
	int directory;
	time_t rejected_surveyed; /* when rejected/ was last added up */

	/* Writers share it.  Whoever counts the files anew excludes them. */
	pthread_rwlock_t writing;

	pthread_mutex_t lock; /* for the rest */
	SpoolUsage usage;
	SpoolUsage rejected;
	bool is_gone;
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

/* Creates, locks and syncs the directory.  Returns it, or -1. */
static int
open_directory(const Spool *spool, Refusal *refusal)
{
	char *path = pg_strdup(spool->path); /* which pg_mkdir_p() writes to */
	int fd = pg_mkdir_p(path, S_IRWXU) == 0 ? open(path, O_RDONLY | O_DIRECTORY)
											: -1;

	/* A parent that we cannot read is not ours, and so not new. */
	int parent = fd < 0 ? -1 : openat(fd, "..", O_RDONLY | O_DIRECTORY);
	const char *fault = NULL;

	if (fd < 0 || access(path, W_OK) != 0)
		fault = "could not use";
	else if (flock(fd, LOCK_EX | LOCK_NB) != 0)
		fault = "another server has";
	else if (parent >= 0 && fsync(parent) != 0)
		fault = "could not sync";
	if (fault)
		refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE, "%s the spool \"%s\": %m",
			   fault, spool->path);
	if (parent >= 0)
		close(parent);
	if (fault && fd >= 0)
		close(fd);
	pfree(path);
	return fault ? -1 : fd;
}

Spool *
spool_open(const char *path, const char *suffix, int64 max_bytes)
{
	Spool *spool = pg_malloc(sizeof(Spool));
	Refusal refusal;

	*spool = (Spool){.path = pg_strdup(path),
					 .suffix = suffix,
					 .pattern = psprintf("[0-9]*.%s*", suffix),
					 .max_bytes = max_bytes};
	pthread_mutex_init(&spool->lock, NULL);
	pthread_rwlock_init(&spool->writing, NULL);
	spool->directory = open_directory(spool, &refusal);
	if (spool->directory < 0)
		pg_fatal("%s", refusal.message);
	spool->usage = survey(spool, ".");
	spool_check(spool);
	return spool;
}

/*
 * Counts the files anew, with writers excluded.  Returns how many are missing.
 */
static int64
recount(Spool *spool)
{
	SpoolUsage found = survey(spool, ".");
	int64 missing;

	pthread_mutex_lock(&spool->lock);
	missing = Max(spool->usage.files - found.files, 0);
	spool->usage = found;
	spool->unmet_bytes = 0;
	pthread_mutex_unlock(&spool->lock);
	if (missing > 0)
		log_message(PG_LOG_ERROR,
					"%lld requests have vanished from the spool \"%s\"",
					(long long) missing, spool->path);
	counter_add(COUNT_DROPPED, missing);
	return missing;
}

/* Whether the path still leads to the directory that we have open. */
static bool
is_in_place(const Spool *spool)
{
	struct stat named;
	struct stat opened;

	return stat(spool->path, &named) == 0 &&
		   fstat(spool->directory, &opened) == 0 &&
		   named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

static bool
reopen(Spool *spool)
{
	Refusal refusal;
	int fd;

	if (!spool->is_gone)
	{
		log_message(PG_LOG_ERROR, "the spool \"%s\" has been removed",
					spool->path);
		counter_add(COUNT_SPOOL_LOSSES, 1);
	}
	fd = open_directory(spool, &refusal);
	if (fd < 0)
	{
		if (!spool->is_gone)
			log_message(PG_LOG_ERROR, "%s", refusal.message);
		return false;
	}

	/* The descriptor keeps its number, since other threads may be using it. */
	pthread_rwlock_wrlock(&spool->writing);
	dup2(fd, spool->directory);
	close(fd);
	recount(spool);
	pthread_rwlock_unlock(&spool->writing);
	spool->rejected_surveyed = 0;
	log_message(PG_LOG_INFO, "created the spool \"%s\" again", spool->path);
	return true;
}

void
spool_check(Spool *spool)
{
	bool is_gone = !is_in_place(spool) && !reopen(spool);
	SpoolUsage rejected = spool->rejected;
	struct stat status;

	/* A file system's clock may be a little behind ours. */
	if (fstatat(spool->directory, REJECTED, &status, 0) != 0 ||
		status.st_ctime >= spool->rejected_surveyed - 1)
	{
		spool->rejected_surveyed = time(NULL);
		rejected = survey(spool, REJECTED);
	}
	pthread_mutex_lock(&spool->lock);
	spool->is_gone = is_gone;
	spool->rejected = rejected;
	pthread_mutex_unlock(&spool->lock);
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
write_file(const Spool *spool, const char *name, Str content)
{
	int fd = openat(spool->directory, name, O_WRONLY | O_CREAT | O_EXCL,
					S_IRUSR | S_IWUSR);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "wb");
	bool is_written = file && fwrite(content.data, content.len, 1, file) == 1 &&
					  fflush(file) == 0 && fsync(fd) == 0;
	int cause = errno;

	if (file)
		(void) fclose(file);
	errno = cause;
	return is_written;
}

static bool
add_file(Spool *spool, Str content, Refusal *refusal)
{
	int64 bytes = on_disk(content.len);
	char partial[64];
	char name[64];
	bool is_gone;
	bool fits;

	pthread_mutex_lock(&spool->lock);
	spool->usage.files++;
	spool->usage.bytes += bytes;
	is_gone = spool->is_gone;
	fits = spool->usage.bytes + spool->rejected.bytes <= spool->max_bytes;
	spool->unmet_bytes = 0;
	spool->serial++;
	snprintf(partial, sizeof(partial), "%lld.partial",
			 (long long) spool->serial);
	snprintf(name, sizeof(name), "%lld-%lld.%s", (long long) wall_time(),
			 (long long) spool->serial, spool->suffix);
	pthread_mutex_unlock(&spool->lock);

	if (is_gone)
		refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE, "the spool is gone");
	else if (!fits)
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

bool
spool_write(Spool *spool, Str content, Refusal *refusal)
{
	bool is_written;

	pthread_rwlock_rdlock(&spool->writing);
	is_written = add_file(spool, content, refusal);
	pthread_rwlock_unlock(&spool->writing);
	return is_written;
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
	now.rejected = spool->rejected.files;
	now.is_full = spool->is_gone ||
				  now.bytes + spool->rejected.bytes + wanted > spool->max_bytes;
	pthread_mutex_unlock(&spool->lock);

	now.is_full = now.is_full || fstatvfs(spool->directory, &disk) != 0 ||
				  disk.f_bavail * disk.f_frsize < wanted;
	return now;
}

void
spool_visit(Spool *spool, SpoolVisitor *visit, void *argument)
{
	struct dirent **entries;
	int found;
	bool goes_on = true;
	bool is_empty = true;

	if (spool->is_gone)
		return;
	found = scandir(spool->path, &entries, NULL, alphasort);
	if (found < 0)
	{
		log_sparingly("could not list the spool: %m");
		return;
	}
	for (int i = 0; i < found; i++)
	{
		if (goes_on && is_whole(spool, entries[i]->d_name))
		{
			is_empty = false;
			goes_on = visit(entries[i]->d_name, argument);
		}
		free(entries[i]);
	}
	free(entries);

	/* Either a file has just arrived, or somebody else has removed some. */
	if (is_empty && spool_usage(spool).files != 0 &&
		pthread_rwlock_trywrlock(&spool->writing) == 0)
	{
		counter_add(COUNT_SPOOL_LOSSES, recount(spool) > 0);
		pthread_rwlock_unlock(&spool->writing);
	}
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
	char path[MAXPGPATH];

	snprintf(path, sizeof(path), REJECTED "/%s", name);
	mkdirat(spool->directory, REJECTED, S_IRWXU);
	if (renameat(spool->directory, name, spool->directory, path) != 0)
	{
		log_sparingly("could not set aside %s/%s, which stays in the spool: %m",
					  spool->path, name);
		return;
	}
	pthread_mutex_lock(&spool->lock);
	spool->rejected.files++;
	spool->rejected.bytes += bytes;
	pthread_mutex_unlock(&spool->lock);
	release(spool, bytes, 0);
	log_sparingly("set aside %s/%s: %s", spool->path, path, reason);
	counter_add(COUNT_DROPPED, 1);
}
