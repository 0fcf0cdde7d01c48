/*
 * maintenance.h
 *		The thread that maintains the store, and then runs its watch.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_MAINTENANCE_H
#define PGPROFILE_SERVE_DELIVERY_MAINTENANCE_H

#include "pgprofile/common/cli.h"

extern void maintenance_start(void);

/* A backend that kept the last maintenance from changing partitions, or 0. */
extern int maintenance_blocker(void);

/* The findings in each state, for /metrics.  Nothing until they are counted. */
extern void write_finding_gauges(StringInfo out);

#endif
