/*
 * contents.c
 *		What is sent to the server for a debug file of either kind.
 */
#include "pgprofile/debug/contents.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/limits.h"
#include "pgprofile/common/stream.h"
#include "pgprofile/debug/elf.h"

static char *
read_source_map(const char *path, StringInfo bytes)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *fault = NULL;
	Stream *stream;

	if (fd < 0)
		return psprintf("could not open: %m");
	stream = stream_open(fd);
	while (fault == NULL && stream_read(stream, bytes))
	{
		if (bytes->len > MAX_INPUT_BYTES)
			fault = psprintf("the source map exceeds the limit of %d MB",
							 (int) (MAX_INPUT_BYTES / MEGABYTE));
	}
	if (fault == NULL && stream_error(stream) != NULL)
		fault = pg_strdup(stream_error(stream));
	stream_close(stream);
	return fault;
}

char *
debug_file_contents(const FoundFile *file, StringInfo bytes)
{
	if (file->kind == DEBUG_SOURCE_MAP)
		return read_source_map(file->path, bytes);
	return elf_convert(file, bytes);
}

char *
debug_file_sql(const FoundFile *file, StringInfo bytes, const char *bundle,
			   const char *schema, Parameters *parameters)
{
	int contents = add_bytes(parameters, bytes->data, bytes->len);

	if (file->kind == DEBUG_NATIVE)
		return psprintf("$%d::%s.profile_debug_file", contents, schema);
	return psprintf("%s.profile_source_map($%d::pg_catalog.bytea, "
					"$%d::pg_catalog.text, NULL::pg_catalog.text, "
					"NULL::pg_catalog.text)",
					schema, contents, add_text(parameters, bundle));
}
