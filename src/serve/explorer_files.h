/*
 * explorer_files.h
 *		The explorer's text files, which are part of the program.
 */
#ifndef PROFILE_SERVE_EXPLORER_FILES_H
#define PROFILE_SERVE_EXPLORER_FILES_H

/*
 * By its path below src, such as "/serve/web/main.js".  NULL if there is none.
 */
extern const char *explorer_file(const char *path);

#endif
