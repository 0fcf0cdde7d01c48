/*
 * dictionary.c
 *		The text that the rows of a batch repeat, as a dictionary for zstd.
 */
#include "storage/dictionary.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "json/writer.h"
#include "storage/bytes.h"

#define MAX_SAMPLE_BYTES 2048

/* A run of this many hex digits is assumed to be an id, or part of a time. */
#define ID_DIGITS 6

#define SAMPLES_KEY "dictionary"

static inline bool
is_hex_digit(char c)
{
	return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
}

static void
append_without_ids(StringInfo out, Str text)
{
	for (size_t from = 0, to; from < text.len; from = to)
	{
		to = from + 1;
		while (to < text.len &&
			   is_hex_digit(text.data[to]) == is_hex_digit(text.data[from]))
			to++;
		if (!is_hex_digit(text.data[from]) || to - from < ID_DIGITS)
			append_str(out, (Str){text.data + from, to - from});
	}
}

Str
dictionary_sample(const Profile *rest)
{
	StringInfo out = makeStringInfo();
	size_t room = MAX_SAMPLE_BYTES;

	for (uint32 i = 0; i < rest->strings.keys.count && room > 0; i++)
	{
		Str text = rest->strings.keys.items[i];

		text.len = Min(text.len, room);
		room -= text.len;
		append_without_ids(out, text);
	}

	/* The last character may have been cut. */
	return (Str){out->data, str_valid_length(str_of_buffer(out))};
}

static int
compare_samples(Str a, Str b)
{
	uint64 hash_a = XXH3_64bits(a.data, a.len);
	uint64 hash_b = XXH3_64bits(b.data, b.len);

	DECIDE_BY(COMPARE(hash_a, hash_b));
	return str_compare(a, b);
}

void
dictionary_add(Dictionary *dictionary, Str sample)
{
	Str *samples = dictionary->samples;
	int place = dictionary->count;

	while (place > 0 && compare_samples(samples[place - 1], sample) > 0)
		place--;
	if (place == DICTIONARY_SAMPLES ||
		(place > 0 && str_equal(samples[place - 1], sample)))
		return;
	if (dictionary->count == DICTIONARY_SAMPLES)
		str_free(samples[--dictionary->count]);
	memmove(&samples[place + 1], &samples[place],
			(dictionary->count++ - place) * sizeof(Str));
	samples[place] = copy_str(sample);
}

Str
dictionary_write(const Dictionary *dictionary)
{
	StringInfo out = makeStringInfo();

	json_begin_object(out);
	json_write_key(out, STR(SAMPLES_KEY));
	json_begin_array(out);
	for (int i = 0; i < dictionary->count; i++)
		json_write_string(out, dictionary->samples[i]);
	json_end_array(out);
	json_end_object(out);
	return str_of_buffer(out);
}

Dictionary
dictionary_read(Str meta)
{
	Str list = json_member(meta, STR(SAMPLES_KEY));
	Dictionary dictionary = {0};
	JsonCursor *c;

	corrupt_unless(list.data != NULL, "dictionary");
	c = json_open(list, "profile_symbols", "$." SAMPLES_KEY);
	json_enter_array(c);
	while (json_next_element(c))
	{
		Str sample = json_read_lasting_text(c);

		corrupt_unless(dictionary.count < DICTIONARY_SAMPLES &&
						   sample.len <= MAX_SAMPLE_BYTES,
					   "dictionary");
		dictionary.samples[dictionary.count++] = sample;
	}
	json_close(c);
	return dictionary;
}

Str
dictionary_text(const Dictionary *dictionary)
{
	StringInfo out = makeStringInfo();

	for (int i = 0; i < dictionary->count; i++)
		append_str(out, dictionary->samples[i]);
	return str_of_buffer(out);
}
