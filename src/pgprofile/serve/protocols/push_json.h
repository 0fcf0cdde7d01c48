/*
 * push_json.h
 *		A PushRequest in JSON, as Connect allows and Pyroscope's manual shows.
 */
#ifndef PGPROFILE_SERVE_PROTOCOLS_PUSH_JSON_H
#define PGPROFILE_SERVE_PROTOCOLS_PUSH_JSON_H

#include "pgprofile/serve/http/http.h"

/* The fields of a PushRequest and of its messages. */
enum
{
	PUSH_SERIES = 1,

	SERIES_LABEL = 1,
	SERIES_SAMPLE = 2,

	PUSH_LABEL_NAME = 1,
	PUSH_LABEL_VALUE = 2,

	PUSH_SAMPLE_PPROF = 1,
	PUSH_SAMPLE_ID = 2,
};

/* Appends the same request in protobuf to "out". */
extern bool push_from_json(Str body, StringInfo out, Refusal *refusal);

#endif
