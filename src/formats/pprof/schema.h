/*
 * pprof/schema.h
 *		The fields of profile.proto that the reader or the writer uses.
 *
 * Every field that holds text is an index into the string table.
 */
#ifndef PROFILE_PPROF_SCHEMA_H
#define PROFILE_PPROF_SCHEMA_H

enum
{
	PPROF_SAMPLE_TYPE = 1,
	PPROF_SAMPLE = 2,
	PPROF_MAPPING = 3,
	PPROF_LOCATION = 4,
	PPROF_FUNCTION = 5,
	PPROF_STRING = 6,
	PPROF_DROP_FRAMES = 7,
	PPROF_KEEP_FRAMES = 8,
	PPROF_TIME_NANOS = 9,
	PPROF_DURATION_NANOS = 10,
	PPROF_PERIOD_TYPE = 11,
	PPROF_PERIOD = 12,
	PPROF_COMMENT = 13,
	PPROF_DEFAULT_SAMPLE_TYPE = 14,
	PPROF_DOC_URL = 15,

	VALUE_TYPE_NAME = 1,
	VALUE_TYPE_UNIT = 2,

	SAMPLE_LOCATION = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3,

	LABEL_KEY = 1,
	LABEL_STRING = 2,
	LABEL_NUMBER = 3,
	LABEL_UNIT = 4,

	/* Of a mapping, a location or a function. */
	ENTRY_ID = 1,

	MAPPING_START = 2,
	MAPPING_LIMIT = 3,
	MAPPING_OFFSET = 4,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7,

	LOCATION_MAPPING = 2,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4,

	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,
	LINE_COLUMN = 3,

	FUNCTION_NAME = 2,
	FUNCTION_SYSTEM_NAME = 3,
	FUNCTION_FILE = 4,
	FUNCTION_START_LINE = 5
};

/* The label that is a sample's trace id. */
#define TRACE_ID_LABEL STR("trace_id")

/*
 * A frame's attributes: its function's first line, and true if it is inlined.
 */
#define START_LINE_ATTRIBUTE STR("start_line")
#define INLINED_ATTRIBUTE STR("inlined")

#endif
