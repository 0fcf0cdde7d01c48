/*
 * ingest_stated.c
 *		What a request to /ingest states about the numbers in its file.
 */
#include "pgprofile/serve/protocols/ingest_stated.h"

#include "pgprofile/common/clock.h"

#define MAX_CONFIG_BYTES ((size_t) 64 * 1024)

/* Any other end of a name, as in "my.app", is part of the service's name. */
static const char *const suffixes[] = {
	"cpu",
	"process_cpu",
	"itimer",
	"wall",
	"memory",
	"alloc_objects",
	"alloc_space",
	"inuse_objects",
	"inuse_space",
	"alloc_in_new_tlab_objects",
	"alloc_in_new_tlab_bytes",
	"alloc_outside_tlab_objects",
	"alloc_outside_tlab_bytes",
	"live",
	"bytes",
	"mutex",
	"mutex_count",
	"mutex_duration",
	"block",
	"block_count",
	"block_duration",
	"lock_count",
	"lock_duration",
	"goroutine",
	"goroutines",
	"exceptions",
};

/* Agents send an empty value for what they do not know. */
static const char *
given_argument(const Request *request, const char *name)
{
	const char *value = request_argument(request, name);

	return value && *value != '\0' ? value : NULL;
}

static bool
state_word(json_t *stated, const char *key, const Request *request,
		   const char *name, Refusal *refusal)
{
	const char *word = given_argument(request, name);

	if (word == NULL)
		return true;
	return json_object_set_new(stated, key, json_string(word)) == 0 ||
		   refuse(refusal, MHD_HTTP_BAD_REQUEST,
				  "the argument \"%s\" is not valid UTF-8 text", name);
}

/* Node's agent computes its sampleRate from the duration, by mistake. */
bool
state_arguments(json_t *stated, const Request *request, Refusal *refusal)
{
	const char *agent = given_argument(request, "spyName");
	const char *rate = given_argument(request, "sampleRate");
	bool has_true_rate = agent == NULL || strcmp(agent, "nodespy") != 0;

	if (has_true_rate && rate && rate[strspn(rate, "0123456789.")] != '\0')
		return refuse(refusal, MHD_HTTP_BAD_REQUEST,
					  "the argument \"sampleRate\" is not a number of samples "
					  "per second, such as 100");
	return (!has_true_rate || state_word(stated, "sample_rate", request,
										 "sampleRate", refusal)) &&
		   state_word(stated, "units", request, "units", refusal) &&
		   state_word(stated, "aggregation", request, "aggregationType",
					  refusal);
}

static json_t *
copy_sample_type(const json_t *type)
{
	return json_pack(
		"{ss* ss* sb}", "display-name",
		json_string_value(json_object_get(type, "display-name")), "aggregation",
		json_string_value(json_object_get(type, "aggregation")), "cumulative",
		json_is_true(json_object_get(type, "cumulative")));
}

void
state_sample_types(json_t *stated, Str config)
{
	json_t *types = config.len <= MAX_CONFIG_BYTES
						? json_loadb(config.data, config.len, 0, NULL)
						: NULL;
	json_t *copy = json_object();
	const char *name;
	json_t *type;

	json_object_foreach(types, name, type)
	{
		json_object_set_new(copy, name, copy_sample_type(type));
	}
	json_object_set_new(stated, "sample_types", copy);
	json_decref(types);
}

void
state_suffix(json_t *stated, char *name)
{
	char *dot = strrchr(name, '.');

	for (size_t i = 0; dot && i < lengthof(suffixes); i++)
	{
		if (strcmp(dot + 1, suffixes[i]) == 0)
		{
			json_object_set_new(stated, "name", json_string(suffixes[i]));
			*dot = '\0';
			return;
		}
	}
}

void
state_window(json_t *stated, int64 from, int64 until)
{
	if (from != 0 && until > from)
		json_object_set_new(stated, "duration",
							json_real((double) (until - from) / NANOSECONDS));
}
