/*
 * input.c
 *		Tells JSON Lines from a single document.
 *
 * This only looks at where lines begin and end, and parses no JSON: a line may
 * be damaged or hundreds of megabytes long, and the server reads it anyway.
 */
#include "pgprofile/commands/input.h"

#include "base/limits.h"
#include "pgprofile/common/stream.h"

struct Input
{
	const char *name;
	Stream *stream;
	StringInfoData buffer; /* its cursor is at the next line */
	int64 line;
	bool is_json_lines;
	bool failed;
};

/* Appends to the buffer, and returns false if there is no more to be had. */
static bool
read_more(Input *input)
{
	if (input->failed)
		return false;
	if (input->buffer.len > MAX_INPUT_BYTES)
	{
		pg_log_error("%s: size of a document exceeds the limit of %d MB",
					 input->name, (int) (MAX_INPUT_BYTES / MEGABYTE));
		input->failed = true;
		return false;
	}
	if (stream_read(input->stream, &input->buffer))
		return true;
	if (stream_error(input->stream))
	{
		pg_log_error("%s: %s", input->name, stream_error(input->stream));
		input->failed = true;
	}
	return false;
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
		if (newline)
			end = newline - buffer->data;
		else if (input->failed) /* the rest of this line is missing */
			break;

		*start = buffer->cursor;
		buffer->cursor = end + (newline != NULL);
		input->line++;
		*start =
			end -
			str_without_bom((Str){buffer->data + *start, end - *start}).len;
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
 * Within one JSON document, an object is always followed by a comma or a
 * closing bracket.  If anything else follows a line that holds a whole object,
 * the input is JSON Lines or an envelope.  In an envelope, the second line has
 * a "type", and no profile comes before the third line.  Three lines are
 * examined, in case the first is damaged.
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

	input->name = name;
	input->stream = stream_open(fd);
	initStringInfo(&input->buffer);
	input->is_json_lines = looks_like_json_lines(input);
	if (input->is_json_lines)
		stream_forget_gzipped(input->stream);
	input->buffer.cursor = 0;
	input->line = 0;
	return input;
}

Str
input_start(const Input *input)
{
	return str_of_buffer(&input->buffer);
}

bool
input_save(Input *input, const char *path)
{
	StringInfo buffer = &input->buffer;
	FILE *file = fopen(path, "we");
	bool is_written = file != NULL;

	stream_forget_gzipped(input->stream);
	while (is_written && (buffer->len > 0 || read_more(input)))
	{
		is_written = fwrite(buffer->data, buffer->len, 1, file) == 1;
		resetStringInfo(buffer);
	}
	if ((file != NULL && fclose(file) != 0) || !is_written)
	{
		pg_log_error("%s: could not write file \"%s\": %m", input->name, path);
		input->failed = true;
	}
	return !input->failed;
}

/*
 * A gzipped file is sent compressed.  The backend keeps several copies of a
 * parameter, so a large trace takes far less of its memory that way.
 */
static Document
read_whole(Input *input)
{
	const StringInfoData *whole;

	while (read_more(input))
		;
	whole = stream_gzipped(input->stream);
	if (whole == NULL)
		whole = &input->buffer;
	return (Document){whole->data, whole->len, 0,
					  stream_encoded_bytes(input->stream)};
}

bool
input_next(Input *input, Document *document)
{
	StringInfo buffer = &input->buffer;
	int start;
	int length;

	if (!input->is_json_lines)
	{
		*document = read_whole(input);
		return input->line++ == 0 && !input->failed;
	}

	/* Discard the lines that were returned, once enough have accumulated. */
	if (buffer->cursor >= STREAM_READ_BYTES)
	{
		buffer->len -= buffer->cursor;
		memmove(buffer->data, buffer->data + buffer->cursor, buffer->len + 1);
		buffer->cursor = 0;
	}
	if (!next_line(input, &start, &length))
		return false;
	*document = (Document){buffer->data + start, length, input->line,
						   stream_encoded_bytes(input->stream)};
	return true;
}

bool
input_close(Input *input)
{
	bool failed = input->failed;

	stream_close(input->stream);
	pfree(input->buffer.data);
	pfree(input);
	return !failed;
}
