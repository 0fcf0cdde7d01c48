/*
 * server.h
 *		Stands in for the server's memory contexts and errors, so that the
 *		extension's code runs under a fuzzer without one.
 *
 * Each allocation is one malloc of the size asked for.  A real context would
 * round it up and pool it, and so hide overflows from AddressSanitizer.
 */
#ifndef FUZZ_SERVER_H
#define FUZZ_SERVER_H

#include "postgres.h"

/* Frees all that has been allocated, and makes an empty context current. */
extern void server_reset(void);

/* Runs a step, and returns 0 or else the SQLSTATE of the error it raised. */
extern int server_try(void (*step)(void *arg), void *arg);

/* The message of that error. */
extern const char *server_message(void);

#endif
