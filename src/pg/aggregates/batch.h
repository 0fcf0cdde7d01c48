/*
 * batch.h
 *		The symbols of as many rows as fit in memory.
 *
 * A row's stored size says little about that: names compress well, and they
 * take memory only if no earlier row has them.
 */
#ifndef PROFILE_PG_AGGREGATES_BATCH_H
#define PROFILE_PG_AGGREGATES_BATCH_H

#include "pg/aggregates/aggregate.h"

#define MAX_BATCH_MEMORY (96 * MEGABYTE)

typedef struct Batch
{
	MemoryContext context;
	SymbolsBuilder *builder;
	int32 rows;
} Batch;

extern Batch *batch_create(MemoryContext parent);

/* Whether another row may be added. */
extern bool batch_has_room(const Batch *batch);

/* The share of its memory in use.  A large call tree may take it past 1. */
extern double batch_fullness(const Batch *batch);

#endif
