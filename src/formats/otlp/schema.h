/*
 * otlp/schema.h
 *		The field numbers of OpenTelemetry's profiles, as of OTLP 1.10.
 */
#ifndef PROFILE_OTLP_SCHEMA_H
#define PROFILE_OTLP_SCHEMA_H

/* ProfilesData, which a request is too */
#define OTLP_RESOURCE_PROFILES 1
#define OTLP_DICTIONARY 2
#define OTLP_STRINGS_OF_1_6 6

/* ResourceProfiles has a resource and scopes; ScopeProfiles a scope and
 * profiles. */
#define OTLP_GROUP_HEADER 1
#define OTLP_GROUP_MEMBER 2
#define OTLP_GROUP_SCHEMA_URL 3

#define OTLP_RESOURCE_ATTRIBUTE 1

#define OTLP_SCOPE_NAME 1
#define OTLP_SCOPE_VERSION 2
#define OTLP_SCOPE_ATTRIBUTE 3

#define OTLP_PROFILE_SAMPLE_TYPE 1
#define OTLP_PROFILE_SAMPLE 2
#define OTLP_PROFILE_TIME 3
#define OTLP_PROFILE_DURATION 4
#define OTLP_PROFILE_PERIOD_TYPE 5
#define OTLP_PROFILE_PERIOD 6
#define OTLP_PROFILE_ID 7
#define OTLP_PROFILE_DROPPED_ATTRIBUTES 8
#define OTLP_PROFILE_ATTRIBUTES 11

#define OTLP_TYPE_NAME 1
#define OTLP_TYPE_UNIT 2

#define OTLP_SAMPLE_STACK 1
#define OTLP_SAMPLE_ATTRIBUTES 2
#define OTLP_SAMPLE_LINK 3
#define OTLP_SAMPLE_VALUES 4
#define OTLP_SAMPLE_TIMESTAMPS 5

/* ProfilesDictionary */
typedef enum OtlpTable
{
	OTLP_MAPPINGS = 1,
	OTLP_LOCATIONS = 2,
	OTLP_FUNCTIONS = 3,
	OTLP_LINKS = 4,
	OTLP_STRINGS = 5,
	OTLP_ATTRIBUTES = 6,
	OTLP_STACKS = 7
} OtlpTable;

#define OTLP_MAPPING_FILE 4
#define OTLP_MAPPING_ATTRIBUTES 5

#define OTLP_LOCATION_MAPPING 1
#define OTLP_LOCATION_ADDRESS 2
#define OTLP_LOCATION_LINE 3
#define OTLP_LOCATION_ATTRIBUTES 4

#define OTLP_LINE_FUNCTION 1
#define OTLP_LINE_NUMBER 2
#define OTLP_LINE_COLUMN 3

#define OTLP_FUNCTION_NAME 1
#define OTLP_FUNCTION_SYSTEM_NAME 2
#define OTLP_FUNCTION_FILE 3

#define OTLP_LINK_TRACE_ID 1
#define OTLP_LINK_SPAN_ID 2

#define OTLP_STACK_LOCATIONS 1

/* KeyValueAndUnit, in the dictionary */
#define OTLP_ATTRIBUTE_KEY 1
#define OTLP_ATTRIBUTE_VALUE 2
#define OTLP_ATTRIBUTE_UNIT 3

/* KeyValue, everywhere else */
#define OTLP_PAIR_KEY 1
#define OTLP_PAIR_VALUE 2
#define OTLP_PAIR_KEY_INDEX 3

/* AnyValue */
#define OTLP_VALUE_STRING 1
#define OTLP_VALUE_BOOL 2
#define OTLP_VALUE_INTEGER 3
#define OTLP_VALUE_DOUBLE 4
#define OTLP_VALUE_ARRAY 5
#define OTLP_VALUE_PAIRS 6
#define OTLP_VALUE_BYTES 7
#define OTLP_VALUE_STRING_INDEX 8

/* ArrayValue and KeyValueList */
#define OTLP_LIST_ITEM 1

#endif
