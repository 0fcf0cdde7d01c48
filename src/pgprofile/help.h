/*
 * help.h
 *		What pgprofile --help prints.
 */
#ifndef PGPROFILE_HELP_H
#define PGPROFILE_HELP_H

extern const char help_text[];

#endif
