/*
 * transfer.h
 *		The input and output of a decoder that works a step at a time.
 */
#ifndef PROFILE_WIRE_TRANSFER_H
#define PROFILE_WIRE_TRANSFER_H

#include "c.h"

/*
 * What one step may read and write.  It subtracts what it has used from the
 * two counts; the caller sets both pointers before each step.
 */
typedef struct Transfer
{
	char *in;
	size_t in_left;
	char *out;
	size_t out_left;
	bool is_last;	  /* no input follows this */
	bool is_complete; /* the data may end here; kept from step to step */
} Transfer;

#endif
