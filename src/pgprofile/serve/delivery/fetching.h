/*
 * fetching.h
 *		The thread that fetches from debuginfod what the store's rows lack.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_FETCHING_H
#define PGPROFILE_SERVE_DELIVERY_FETCHING_H

/* It does nothing unless DEBUGINFOD_URLS is set. */
extern void fetching_start(void);

#endif
