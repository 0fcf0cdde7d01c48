/*
 * jfr/settings.h
 *		Keeps the settings that say what a recording's samples stand for.
 */
#ifndef PROFILE_JFR_SETTINGS_H
#define PROFILE_JFR_SETTINGS_H

#include "formats/jfr/value.h"
#include "json/object.h"

typedef enum JfrSetting
{
	SETTING_EVENT, /* these three are async-profiler's */
	SETTING_INTERVAL,
	SETTING_WALL,
	SETTING_PERIOD, /* the JDK's, for jdk.ExecutionSample */
	SETTING_COUNT
} JfrSetting;

/* Initialize it with zeros. */
typedef struct JfrSettings
{
	Str values[SETTING_COUNT];
	bool varies[SETTING_COUNT];
} JfrSettings;

/* Takes note of a jdk.ActiveSetting event. */
extern void jfr_read_setting(JfrSettings *settings, JfrChunk *chunk,
							 JfrValue event);

/*
 * Adds the member "settings", in which one that had several values is "varies".
 */
extern void jfr_add_settings(const JfrSettings *settings, JsonObject *meta);

#endif
