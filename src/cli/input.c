/*
 * input.c
 *		Unpacks a file, and tells JSON Lines from a single document.
 *
 * To find lines we must see through compression and UTF-16.  Each is left to
 * the program made for it, which whoever has such a file also has.
 */
#include "cli/input.h"

#include <fcntl.h>
#include <unistd.h>

#include "cli/process.h"
#include "base/limits.h"

#define READ_BYTES (64 * 1024)
#define MAGIC_BYTES 6
#define MAX_LAYERS 4
#define UTF8_MARK "\xef\xbb\xbf"

typedef struct Filter
{
	const char *magic;
	const char *argv[6];
} Filter;

#define GZIP (&filters[0])

static const Filter filters[] = {
	{"\x1f\x8b", {"gzip", "-dc"}},
	{"\3757zXZ", {"xz", "-dc"}},
	{"\x28\xb5\x2f\xfd", {"zstd", "-dc"}},
	{"\xff\xfe", {"iconv", "-f", "UTF-16", "-t", "UTF-8"}},
	{"\xfe\xff", {"iconv", "-f", "UTF-16", "-t", "UTF-8"}},
};

struct Input
{
	const char *name;
	int fd;
	const Filter *filter; /* whose output fd is, or NULL */
	pid_t filter_pid;
	int gzip_fd; /* the last filter's input if that is gzip, else -1 */
	off_t gzip_start;
	StringInfoData buffer; /* its cursor is at the next line */
	int64 line;
	bool is_json_lines;
	bool at_end;
	bool failed;
};

static void
fail(Input *input, const char *action)
{
	pg_log_error("%s: could not %s: %m", input->name, action);
	input->failed = true;
}

static void
close_source(Input *input)
{
	close(input->fd);
	input->fd = -1;
	if (input->filter)
	{
		int status = await_program(input->filter_pid, NULL);

		/* If we have stopped reading, a broken pipe is no news. */
		if (status != 0 && !input->failed)
		{
			pg_log_error("%s: could not unpack with %s: %s", input->name,
						 input->filter->argv[0], wait_result_to_str(status));
			input->failed = true;
		}
		input->filter = NULL;
	}
}

/* Appends to the buffer, and returns false if there is no more to be had. */
static bool
read_more(Input *input)
{
	StringInfo buffer = &input->buffer;
	ssize_t count;

	if (input->at_end || input->failed)
		return false;
	if (buffer->len > MAX_INPUT_BYTES)
	{
		pg_log_error("%s: size of a document exceeds the limit of %d MB",
					 input->name, (int) (MAX_INPUT_BYTES / MEGABYTE));
		input->failed = true;
		return false;
	}
	enlargeStringInfo(buffer, READ_BYTES);
	count = read(input->fd, buffer->data + buffer->len, READ_BYTES);
	if (count < 0)
		fail(input, "read");
	else if (count == 0)
	{
		input->at_end = true;
		close_source(input);
	}
	else
		buffer->len += count;
	buffer->data[buffer->len] = '\0';
	return count > 0;
}

static const Filter *
needed_filter(Input *input)
{
	while (input->buffer.len < MAGIC_BYTES && read_more(input))
		;
	for (size_t i = 0; i < lengthof(filters) && !input->failed; i++)
	{
		const char *magic = filters[i].magic;

		if (strncmp(input->buffer.data, magic, strlen(magic)) == 0)
			return &filters[i];
	}
	return NULL;
}

/* Returns the whole input as a file, since a pipe cannot be read again. */
static FILE *
spool(Input *input)
{
	StringInfo buffer = &input->buffer;
	FILE *file = tmpfile();

	if (file == NULL)
		pg_fatal("could not create a temporary file: %m");
	do
	{
		if (fwrite(buffer->data, 1, buffer->len, file) != buffer->len)
			pg_fatal("could not write a temporary file: %m");
		resetStringInfo(buffer);
	} while (read_more(input));
	if (fflush(file) != 0 || lseek(fileno(file), 0, SEEK_SET) != 0)
		pg_fatal("could not write a temporary file: %m");
	return file;
}

static void
restart(Input *input, int fd)
{
	input->fd = fd;
	input->at_end = false;
	resetStringInfo(&input->buffer);
}

/* Begins again, with the filter's output for input. */
static void
apply_filter(Input *input, const Filter *filter)
{
	bool rewound = lseek(input->fd, -input->buffer.len, SEEK_CUR) >= 0;
	FILE *copy = rewound ? NULL : spool(input);
	int source = copy ? fileno(copy) : input->fd;
	int ends[2];

	if (input->gzip_fd >= 0)
		close(input->gzip_fd);
	input->gzip_fd = filter == GZIP ? dup(source) : -1;
	input->gzip_start = lseek(source, 0, SEEK_CUR);

	if (pipe(ends) != 0 || fcntl(ends[0], F_SETFD, FD_CLOEXEC) != 0)
		pg_fatal("could not create a pipe: %m");
	if (!input->failed)
	{
		input->filter_pid = start_program(filter->argv, source, ends[1]);
		if (input->filter_pid < 0)
			fail(input, psprintf("run %s to unpack it", filter->argv[0]));
	}
	close_source(input);
	if (copy)
		(void) fclose(copy);
	close(ends[1]);
	restart(input, ends[0]);
	input->filter = input->failed ? NULL : filter;
}

/* Moves past the next line that is not blank, which begins at *start. */
static bool
next_line(Input *input, int *start, int *length)
{
	StringInfo buffer = &input->buffer;

	while (buffer->cursor < buffer->len || read_more(input))
	{
		int end = buffer->cursor;
		const char *newline;

		while (!(newline = memchr(buffer->data + end, '\n', buffer->len - end)))
		{
			end = buffer->len;
			if (!read_more(input))
				break;
		}
		if (input->failed)
			break;
		if (newline)
			end = newline - buffer->data;

		*start = buffer->cursor;
		buffer->cursor = end + (newline != NULL);
		input->line++;
		if (strncmp(buffer->data + *start, UTF8_MARK, strlen(UTF8_MARK)) == 0)
			*start += strlen(UTF8_MARK);
		while (end > *start && isspace((unsigned char) buffer->data[end - 1]))
			end--;
		*length = end - *start;
		if (*length > 0)
			return true;
	}
	return false;
}

static bool
mentions(const char *line, int length, const char *word)
{
	return memmem(line, length, word, strlen(word)) != NULL;
}

static const char *
skip_blanks(const char *text)
{
	return text + strspn(text, " \t");
}

static bool
is_object(const char *line, int length)
{
	const char *first = skip_blanks(line);

	return *first == '{' && *skip_blanks(first + 1) == '"' &&
		   line[length - 1] == '}';
}

/*
 * Within one document, however it is laid out, a comma or a closing bracket
 * follows an object.  Anything else after an object that has a line to itself
 * means JSON Lines, or else an envelope: there the second line has a type, and
 * no profile comes before the third.  We look that far in case the first line
 * is damaged.
 */
static bool
looks_like_json_lines(Input *input)
{
	bool after_object = false;
	bool saw_profile = false;
	int start;
	int length;

	for (int i = 1; i <= 3 && next_line(input, &start, &length); i++)
	{
		const char *line = input->buffer.data + start;

		saw_profile |= mentions(line, length, "\"samples\":") ||
					   mentions(line, length, "\"frames\":");
		if (i == 2 && !saw_profile && mentions(line, length, "\"type\""))
			return false;
		if (after_object && !strchr(",]}", *skip_blanks(line)))
			return true;
		after_object = is_object(line, length);
	}
	return false;
}

Input *
input_open(int fd, const char *name)
{
	Input *input = pg_malloc0(sizeof(Input));
	const Filter *filter;

	input->name = name;
	input->fd = fd;
	input->gzip_fd = -1;
	initStringInfo(&input->buffer);
	for (int i = 0; i < MAX_LAYERS && (filter = needed_filter(input)); i++)
		apply_filter(input, filter);

	input->is_json_lines = looks_like_json_lines(input);
	input->buffer.cursor = 0;
	input->line = 0;
	return input;
}

/*
 * The server undoes gzip itself, and keeps several copies of a parameter: a
 * large trace takes far less of its memory if it is sent as it came.
 */
static void
read_whole(Input *input)
{
	while (read_more(input))
		;
	if (input->gzip_fd < 0 || input->failed)
		return;
	restart(input, input->gzip_fd);
	input->gzip_fd = -1;
	lseek(input->fd, input->gzip_start, SEEK_SET);
	while (read_more(input))
		;
}

bool
input_next(Input *input, Document *document)
{
	StringInfo buffer = &input->buffer;
	int start;
	int length;

	if (!input->is_json_lines)
	{
		read_whole(input);
		*document = (Document){buffer->data, buffer->len, 0};
		return input->line++ == 0 && !input->failed;
	}

	/* Drop the lines that are done with, once that is worth a copy. */
	if (buffer->cursor >= READ_BYTES)
	{
		buffer->len -= buffer->cursor;
		memmove(buffer->data, buffer->data + buffer->cursor, buffer->len + 1);
		buffer->cursor = 0;
	}
	if (!next_line(input, &start, &length))
		return false;
	*document = (Document){buffer->data + start, length, input->line};
	return true;
}

bool
input_close(Input *input)
{
	bool failed;

	close_source(input);
	if (input->gzip_fd >= 0)
		close(input->gzip_fd);
	failed = input->failed;
	pfree(input->buffer.data);
	pfree(input);
	return !failed;
}
