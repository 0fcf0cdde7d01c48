/*
 * jfr/settings.c
 *		Keeps the settings that say what a recording's samples stand for.
 */
#include "formats/jfr/settings.h"

static const char *const names[SETTING_COUNT] = {
	[SETTING_EVENT] = "event",
	[SETTING_INTERVAL] = "interval",
	[SETTING_WALL] = "wall",
	[SETTING_PERIOD] = "period",
};

static bool
is_of_execution_samples(JfrChunk *chunk, JfrValue event)
{
	uint32 type = idmap_find(&chunk->type_numbers,
							 jfr_integer_member(chunk, event, STR("id")));

	return type != NOT_FOUND &&
		   str_equal(chunk->types.items[type].name, STR("jdk.ExecutionSample"));
}

void
jfr_read_setting(JfrSettings *settings, JfrChunk *chunk, JfrValue event)
{
	Str name = jfr_text_member(chunk, event, STR("name"));
	int setting = 0;
	Str value;

	while (setting < SETTING_COUNT && !str_equal(name, str_of(names[setting])))
		setting++;
	if (setting == SETTING_COUNT ||
		(setting != SETTING_EVENT && !is_of_execution_samples(chunk, event)))
		return;

	value = jfr_text_member(chunk, event, STR("value"));
	if (value.len == 0)
		return;
	if (settings->values[setting].data == NULL)
		settings->values[setting] = copy_str(value);
	settings->varies[setting] |= !str_equal(settings->values[setting], value);
}

void
jfr_add_settings(const JfrSettings *settings, JsonObject *meta)
{
	JsonObject object = {0};

	for (int i = 0; i < SETTING_COUNT; i++)
	{
		if (settings->values[i].data)
			json_object_add_string(&object, str_of(names[i]),
								   settings->varies[i] ? STR("varies")
													   : settings->values[i]);
	}
	if (object.text.len > 0)
		json_object_add(meta, STR("settings"),
						json_object_finish(&object, "jfr"));
}
