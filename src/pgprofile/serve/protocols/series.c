/*
 * series.c
 *		What Pyroscope's labels mean, in both of its protocols.
 */
#include "pgprofile/serve/protocols/series.h"

/*
 * The last group is for folded stacks, whose one metric is always "samples".
 * Under one kind, a merge would add bytes to objects.
 */
static const struct
{
	const char *name;
	const char *kind;
} kinds[] = {
	{"process_cpu", "cpu"},
	{"cpu", "cpu"},
	{"itimer", "cpu"},
	{"wall", "wall"},
	{"memory", "heap"},
	{"mutex", "mutex"},
	{"block", "block"},
	{"goroutine", "goroutines"},
	{"goroutines", "goroutines"},

	{"alloc_objects", "alloc_objects"},
	{"alloc_space", "alloc_space"},
	{"inuse_objects", "inuse_objects"},
	{"inuse_space", "inuse_space"},
	{"mutex_count", "mutex_count"},
	{"mutex_duration", "mutex_duration"},
	{"block_count", "block_count"},
	{"block_duration", "block_duration"},
	{"lock_count", "lock_count"},
	{"lock_duration", "lock_duration"},
};

const char *
kind_named(const char *name)
{
	for (size_t i = 0; name && i < lengthof(kinds); i++)
	{
		if (strcmp(name, kinds[i].name) == 0)
			return kinds[i].kind;
	}
	return NULL;
}

void
series_init(Series *series)
{
	*series = (Series){.tags = json_object()};
}

void
series_free(Series *series)
{
	json_decref(series->tags);
	free(series->service);
	free(series->name);
}

static bool
is(Bytes name, const char *text)
{
	return name.length == strlen(text) &&
		   memcmp(name.data, text, name.length) == 0;
}

static bool
set_text(char **text, Bytes value, Refusal *refusal)
{
	if (!is_text(value))
		return refuse(refusal, MHD_HTTP_BAD_REQUEST,
					  "a service or kind is not valid UTF-8 text");
	free(*text);
	*text = value.length > 0 ? pnstrdup(value.data, value.length) : NULL;
	return true;
}

bool
series_add_label(Series *series, Bytes name, Bytes value, Refusal *refusal)
{
	if (is(name, "service_name"))
		return set_text(&series->service, value, refusal);
	if (is(name, "__name__"))
		return set_text(&series->name, value, refusal);

	/* Such labels instruct Pyroscope.  This one tells processes apart. */
	if (name.length >= 2 && memcmp(name.data, "__", 2) == 0 &&
		!is(name, "__session_id__"))
		return true;
	return set_tag(series->tags, name, value, refusal);
}
