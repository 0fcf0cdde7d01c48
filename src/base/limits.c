/*
 * limits.c
 *		The current limits on input, and the errors for exceeding a limit.
 */
#include "postgres.h"

#include "base/limits.h"

int64 input_limit = NOT_LOWERED;
int64 small_file_bytes = NOT_LOWERED;
void (*watch_memory)(uint64 more);
uint32 limit_checks;

void
limit_exceeded(const char *what, int64 limit)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("%s exceeds the limit of %lld", what, (long long) limit));
}

void
check_small_file(uint64 value, int64 limit, const char *what, const char *cause)
{
	double megabytes = Max((double) small_file_bytes / MEGABYTE, 1);

	limit = (int64) ((double) limit * megabytes * megabytes);
	if (small_file_bytes != NOT_LOWERED && value > (uint64) limit)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%s exceeds the limit of %lld for a file of %lld bytes",
					   what, (long long) limit, (long long) small_file_bytes),
				cause ? errdetail("%s", cause) : 0,
				errhint("If you trust the file, pass it uncompressed, or set "
						"%s to %dMB.",
						FILE_SIZE_SETTING,
						(int) (LARGE_FILE_BYTES / MEGABYTE)));
}
