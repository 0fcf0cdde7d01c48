/*
 * alerts.h
 *		Sends the watch's findings to Alertmanager and to webhooks.
 *
 * The store knows what each receiver has been told, and writes the messages;
 * see sql/store/notifications.sql.  One thread asks it for each receiver's next
 * message, posts that, and commits only if the receiver has taken it.  So
 * nothing is lost when either side fails.  The thread has its own connection,
 * since maintenance may run for longer than an alert lasts.
 */
#ifndef PGPROFILE_SERVE_ALERTS_ALERTS_H
#define PGPROFILE_SERVE_ALERTS_ALERTS_H

/* Reads the options, or exits.  Call it before any thread starts. */
extern void alerts_prepare(void);

/* Links begin with the server's own URL unless there is a --public-url. */
extern void alerts_start(const char *own_url);

#endif
