/*
 * pprof_times.c
 *		The start and the duration of a pprof file in a batch.
 */
#include "pgprofile/serve/protocols/pprof_times.h"

#include "formats/pprof/schema.h"
#include "pgprofile/serve/protocols/message.h"

/*
 * A pprof's table of strings begins with an empty one, which keeps text that
 * happens to be valid protobuf from passing.
 */
bool
read_pprof_times(const Batch *batch, Place file, PprofTimes *times)
{
	Str rest = batch_file(batch, file);
	bool has_strings = false;
	MessageField field;

	*times = (PprofTimes){0};
	while (message_next(&rest, &field))
	{
		if (field.number == PPROF_STRING && field.has_content &&
			field.content.len == 0)
			has_strings = true;
		else if (field.number == PPROF_TIME_NANOS)
			times->start = (int64) field.integer;
		else if (field.number == PPROF_DURATION_NANOS)
			times->duration = (int64) field.integer;
	}
	return has_strings && rest.len == 0;
}

/*
 * The old field has to go, because the extension takes a second one for a sign
 * that two files were joined.  If there are two already, one stays.
 */
void
set_pprof_start(Batch *batch, Place *file, int64 start)
{
	StringInfo files = &batch->files;
	Str rest = batch_file(batch, *file);
	const char *old = rest.data;
	MessageField field;

	while (message_next(&rest, &field) && field.number != PPROF_TIME_NANOS)
		old = rest.data;
	memmove(unconstify(char *, old), rest.data, rest.len);
	files->len -= (int) (rest.data - old);
	wire_put_integer(files, PPROF_TIME_NANOS, start);
	file->length = files->len - file->start;
}
