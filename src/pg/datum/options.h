/*
 * options.h
 *		The options that many functions share.
 *
 * A null option is the default, as one that was left out is.
 */
#ifndef PROFILE_PG_DATUM_OPTIONS_H
#define PROFILE_PG_DATUM_OPTIONS_H

#include "pg/datum/datum.h"

#include "analysis/graph/diff.h"
#include "analysis/graph/layout.h"

extern Layout arg_layout(FunctionCallInfo fcinfo, int arg);
extern GroupBy arg_group_by(FunctionCallInfo fcinfo, int arg);
extern GroupBy parse_group_by(Str name);
extern ScaleBy parse_scale_by(Str name);
extern double arg_min_share(FunctionCallInfo fcinfo, int arg);

/* The scale_by of profile_changes(), which divides each row by something. */
extern ScaleBy parse_row_scale(Str name);

/* A count of 1 or more, or 0 for a null. */
extern uint32 arg_positive(FunctionCallInfo fcinfo, int arg, const char *name);

#endif
