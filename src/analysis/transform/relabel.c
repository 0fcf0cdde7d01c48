/*
 * relabel.c
 *		Replaces labels that are only references by what they refer to.
 */
#include "analysis/transform/relabel.h"

/*
 * Each distinct set of labels gets a copy, which could multiply a small input.
 */
#define MAX_ADDED_BYTES (64 * MEGABYTE)

typedef struct Relabeler
{
	Dict words;			  /* names of labels, and their values */
	IdMap replacement_of; /* by name and value */
	VECTOR(Str) replacements;
	uint64 added_bytes;
} Relabeler;

static uint32
add_key(Relabeler *r, const JsonCursor *c)
{
	return dict_add(&r->words, json_key(c).data, json_key(c).len);
}

static void
read_mapping(Relabeler *r, Str mapping)
{
	JsonCursor *c = json_open(mapping, "labels", "$");

	json_enter_object(c);
	while (json_next_key(c))
	{
		uint32 name = add_key(r, c);

		json_enter_object(c);
		while (json_next_key(c))
		{
			uint64 label = id_pair(name, add_key(r, c));

			if (json_peek(c) != TOKEN_OBJECT_START)
				json_fail(c, "expected an object of labels");
			*idmap_slot(&r->replacement_of, label) = r->replacements.count;
			VECTOR_PUSH(r->replacements) = json_skip(c);
		}
	}
	json_close(c);
}

/* What replaces the label with this name and JSON value, or NO_STR. */
static Str
find_replacement(const Relabeler *r, Str name, Str json)
{
	Str text = json_text(json);
	uint32 number;

	if (text.data == NULL)
		return NO_STR;
	number = idmap_find(&r->replacement_of,
						id_pair(dict_find(&r->words, name.data, name.len),
								dict_find(&r->words, text.data, text.len)));
	str_free(text);
	return number < r->replacements.count ? r->replacements.items[number]
										  : NO_STR;
}

/* Of two members with one name the last counts, so the new ones come last. */
static StringId
replace_labels(Relabeler *r, Profile *p, StringId labels, JsonObject *object)
{
	for (int pass = 0; pass < 2; pass++)
	{
		JsonCursor *c = json_open_object(string_at(p, labels));

		while (json_next_key(c))
		{
			Str name = copy_str(json_key(c));
			Str value = json_skip(c);
			Str replacement = find_replacement(r, name, value);

			if (pass == 0 && replacement.data == NULL)
				json_object_add(object, name, value);
			else if (pass == 1 && replacement.data != NULL)
			{
				r->added_bytes += replacement.len;
				check_limit(r->added_bytes, MAX_ADDED_BYTES,
							"size in bytes of the new labels");
				json_object_add_others(object, replacement, NO_STR);
			}
			str_free(name);
		}
		json_close(c);
	}
	return profile_object(p, object);
}

void
relabel(Profile *p, Str mapping)
{
	Relabeler r = {0};
	JsonObject object = {0};
	IdMap new_labels = {0};

	read_mapping(&r, mapping);
	for (uint32 i = 0; i < p->samples.count; i++)
	{
		Sample *sample = &p->samples.items[i];
		uint32 *labels = idmap_slot(&new_labels, sample->labels);

		CHECK_FOR_INTERRUPTS();
		if (*labels == NOT_FOUND)
			*labels = replace_labels(&r, p, sample->labels, &object);
		sample->labels = *labels;
	}
}
