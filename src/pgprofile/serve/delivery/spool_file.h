/*
 * spool_file.h
 *		A batch as a file of the spool.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_SPOOL_FILE_H
#define PGPROFILE_SERVE_DELIVERY_SPOOL_FILE_H

#include "pgprofile/serve/delivery/batch.h"

extern void spool_file_encode(const Batch *batch, StringInfo out);

/* Fills an empty batch from a file of this or any earlier version. */
extern bool spool_file_decode(Batch *batch, Str encoded, Refusal *refusal);

#endif
