/*
 * files.h
 *		The explorer's text files, which are part of the program.
 */
#ifndef PGPROFILE_SERVE_EXPLORER_FILES_H
#define PGPROFILE_SERVE_EXPLORER_FILES_H

/*
 * By its path below src, such as "/pgprofile/serve/explorer/web/main.js".  NULL
 * if there is none.
 */
extern const char *explorer_file(const char *path);

#endif
