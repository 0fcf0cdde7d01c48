/*
 * detect_json.h
 *		Telling the JSON formats apart.
 */
#ifndef PROFILE_DETECT_JSON_H
#define PROFILE_DETECT_JSON_H

#include "model/source_format.h"

/* The format of text that begins as JSON.  If it has none, that is an error. */
extern ProfileFormat detect_json(Str text);

#endif
