/*
 * scripts.h
 *		How profiles and source maps refer to JavaScript files.
 *
 * Both spell one file in many ways.  These functions give each a single form,
 * in new memory.
 */
#ifndef PROFILE_MODEL_SCRIPTS_H
#define PROFILE_MODEL_SCRIPTS_H

#include "base/base.h"

/*
 * A script's path without scheme, host, query, fragment, escapes and dot
 * segments.  "https://cdn.example/js/app.js?v=3", "app:///js/app.js" and
 * "~/js/app.js" all give "/js/app.js", and "./js/app.js" gives "js/app.js".
 */
extern Str script_path(Str url);

/*
 * A source as its author knows it, given a map's sourceRoot, which may be
 * empty.  "webpack://shop/./src/a.ts" and "../src/a.ts" both give "src/a.ts".
 */
extern Str source_path(Str root, Str source);

/* Whether a path in one of those forms leads through node_modules. */
extern bool in_node_modules(Str path);

/* A UUID in lower case with its hyphens, or NO_STR if the text is not one. */
extern Str canonical_debug_id(Str text);

#endif
