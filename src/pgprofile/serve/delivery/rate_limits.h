/*
 * rate_limits.h
 *		Which kinds of item Sentry has asked not to be sent, and until when.
 *
 * Sentry limits categories of data, which are not quite the types of items.
 * See https://develop.sentry.dev/sdk/foundations/transport/rate-limiting/.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_RATE_LIMITS_H
#define PGPROFILE_SERVE_DELIVERY_RATE_LIMITS_H

#include "pgprofile/serve/http/outgoing.h"

/* Those of one DSN.  Any thread may use them. */
typedef struct RateLimits RateLimits;

extern RateLimits *rate_limits_create(void);

/* Takes note of the limits in the reply to a post, whatever its status. */
extern void rate_limits_update(RateLimits *limits, Outgoing *outgoing,
							   const PostOutcome *outcome);

/* Whether an item of this type must not be sent now. */
extern bool rate_limits_forbid(RateLimits *limits, const char *type);

#endif
