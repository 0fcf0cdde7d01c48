/*
 * scrape_file.c
 *		A file of targets, in the JSON of Prometheus's file_sd.
 *
 * A change is found by comparing the content.  Unlike a file's time, that
 * misses neither two writes in quick succession nor a replaced link.
 */
#include "pgprofile/serve/protocols/scrape_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/limits.h"

#define MAX_FILE_BYTES (16 * MEGABYTE)

/* Returns 0 or an error number. */
static int
read_content(const char *path, StringInfo content)
{
	/* Opening a pipe would otherwise stall all scraping. */
	int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char block[BUFSIZ];
	ssize_t length;
	int error_number;

	if (descriptor < 0)
		return errno;
	while ((length = read(descriptor, block, sizeof(block))) > 0 &&
		   content->len + length <= MAX_FILE_BYTES)
		appendBinaryStringInfo(content, block, (int) length);
	error_number = length < 0 ? errno : length > 0 ? EFBIG : 0;
	close(descriptor);
	return error_number;
}

/* Without a label service_name, the first of these names the service. */
static void
find_service(Series *series)
{
	static const char *const names[] = {"service", "job"};

	for (size_t i = 0; i < lengthof(names) && series->service == NULL; i++)
	{
		json_t *value = json_object_get(series->tags, names[i]);

		if (value == NULL)
			continue;
		series->service = pg_strdup(json_string_value(value));
		json_object_del(series->tags, names[i]);
	}
}

/* As in Prometheus, an empty label is the same as none. */
static bool
read_labels(json_t *labels, Series *series, Refusal *refusal)
{
	const char *name;
	json_t *value;

	json_object_foreach(labels, name, value)
	{
		if (!json_is_string(value))
			return refuse(refusal, 0, "the label \"%s\" is not a string", name);
		if (json_string_length(value) > 0 && strcmp(name, "__name__") != 0 &&
			!series_add_label(series, str_of(name),
							  str_of(json_string_value(value)), refusal))
			return false;
	}
	find_service(series);
	return true;
}

static bool
read_address(json_t *address, const char *scheme, const Series *series,
			 Targets *targets, Refusal *refusal)
{
	const char *text = json_string_value(address);
	char *url;
	bool is_added;

	if (text == NULL || *text == '\0' || *text == '/')
		return refuse(refusal, 0, "a target must be \"HOST:PORT\" or a URL");
	url = strstr(text, "://")
			  ? pg_strdup(text)
			  : psprintf("%s://%s", scheme && *scheme ? scheme : "http", text);
	is_added = targets_add(targets, series, url, refusal);
	pfree(url);
	return is_added;
}

/* A misspelled key is refused, since it would silently lose targets or tags. */
static bool
check_group(json_t *group, Refusal *refusal)
{
	const char *key;
	json_t *value;

	if (!json_is_object(group))
		return refuse(refusal, 0, "it is not an object");
	json_object_foreach(group, key, value)
	{
		bool is_targets = strcmp(key, "targets") == 0;

		if (!is_targets && strcmp(key, "labels") != 0)
			return refuse(refusal, 0,
						  "\"%s\" is neither \"targets\" nor \"labels\"", key);
		if (!json_is_null(value) &&
			json_typeof(value) != (is_targets ? JSON_ARRAY : JSON_OBJECT))
			return refuse(refusal, 0, "\"%s\" is not an %s", key,
						  is_targets ? "array" : "object");
	}
	return true;
}

static bool
read_group(json_t *group, Targets *targets, Refusal *refusal)
{
	json_t *addresses = json_object_get(group, "targets");
	json_t *labels = json_object_get(group, "labels");
	const char *scheme =
		json_string_value(json_object_get(labels, "__scheme__"));
	Series series;
	bool is_read;

	series_init(&series);
	is_read =
		check_group(group, refusal) && read_labels(labels, &series, refusal);
	for (size_t i = 0; is_read && i < json_array_size(addresses); i++)
		is_read = read_address(json_array_get(addresses, i), scheme, &series,
							   targets, refusal);
	series_free(&series);
	return is_read;
}

static bool
read_groups(json_t *groups, Targets *targets, Refusal *refusal)
{
	Refusal cause;

	if (!json_is_array(groups))
		return refuse(refusal, 0, "it is not an array of groups");
	for (size_t i = 0; i < json_array_size(groups); i++)
	{
		if (!read_group(json_array_get(groups, i), targets, &cause))
			return refuse(refusal, 0, "group %zu: %s", i + 1, cause.message);
	}
	return true;
}

static bool
parse(const StringInfoData *content, Targets *targets, Refusal *refusal)
{
	Str text = str_without_bom(str_of_buffer(content));
	json_error_t error;
	json_t *groups =
		json_loadb(text.data, text.len, JSON_REJECT_DUPLICATES, &error);
	bool is_read;

	if (groups == NULL)
	{
		/* The text that jansson quotes may be part of a password. */
		char *quote = strstr(error.text, " near '");

		if (quote)
			*quote = '\0';
		return refuse(refusal, 0, "line %d, column %d of its JSON: %s",
					  error.line, error.column, error.text);
	}
	is_read = read_groups(groups, targets, refusal);
	json_decref(groups);
	return is_read;
}

/* Reads the file, and returns whether the outcome differs from the last. */
static bool
has_changed(TargetFile *file)
{
	TargetFile old = *file;
	bool is_same;

	initStringInfo(&file->content);
	file->error_number = read_content(file->path, &file->content);
	is_same =
		old.content.data && old.error_number == file->error_number &&
		old.content.len == file->content.len &&
		memcmp(old.content.data, file->content.data, old.content.len) == 0;
	free(old.content.data);
	return !is_same;
}

static bool
replace_targets(TargetFile *file, Refusal *refusal)
{
	Targets targets = {0};

	errno = file->error_number;
	if (errno != 0)
		return refuse(refusal, 0, "%m");
	if (!parse(&file->content, &targets, refusal))
	{
		targets_free(&targets);
		return false;
	}
	targets_free(&file->targets);
	file->targets = targets;
	log_message(PG_LOG_INFO, "read %d target%s from \"%s\"", targets.count,
				targets.count == 1 ? "" : "s", file->path);
	return true;
}

void
target_file_open(TargetFile *file, const char *path)
{
	Refusal refusal;

	*file = (TargetFile){path};
	if (has_changed(file) && !replace_targets(file, &refusal))
		pg_fatal("could not read the targets in \"%s\": %s", path,
				 refusal.message);
}

bool
target_file_refresh(TargetFile *file)
{
	Refusal refusal;

	if (!has_changed(file))
		return false;
	if (replace_targets(file, &refusal))
		return true;
	log_message(PG_LOG_WARNING,
				"could not read the targets in \"%s\", so the old ones are "
				"kept: %s",
				file->path, refusal.message);
	return false;
}
