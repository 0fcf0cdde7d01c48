/*
 * deadline.c
 *		Closes the connections of clients that take too long.
 */
#include "pgprofile/serve/http/deadline.h"

#include <math.h>
#include <sys/socket.h>

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/threads.h"

#define CHECK_SECONDS 0.5

typedef struct Client
{
	struct Client *previous;
	struct Client *next;
	int socket;
	double deadline;
} Client;

/* A circular list.  A client is removed before its socket is closed. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Client clients = {&clients, &clients};

void
deadline_track(void *unused, struct MHD_Connection *connection, void **context,
			   enum MHD_ConnectionNotificationCode event)
{
	Client *client = *context;

	pthread_mutex_lock(&lock);
	if (event == MHD_CONNECTION_NOTIFY_STARTED)
	{
		*context = client = pg_malloc(sizeof(Client));
		*client = (Client){&clients, clients.next,
						   request_socket(&(Request){connection}),
						   steady_time() + config.timeout_seconds};
		client->previous->next = client->next->previous = client;
	}
	else
	{
		client->previous->next = client->next;
		client->next->previous = client->previous;
		pfree(client);
	}
	pthread_mutex_unlock(&lock);
}

void
deadline_set(struct MHD_Connection *connection, int seconds)
{
	Client *client =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
			->socket_context;

	pthread_mutex_lock(&lock);
	client->deadline = seconds > 0 ? steady_time() + seconds : INFINITY;
	pthread_mutex_unlock(&lock);
}

void *
deadline_enforce(void *unused)
{
	while (sleep_unless_stopping(CHECK_SECONDS))
	{
		double now = steady_time();

		pthread_mutex_lock(&lock);
		for (Client *c = clients.next; c != &clients; c = c->next)
		{
			if (c->deadline < now)
				shutdown(c->socket, SHUT_RDWR);
		}
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}
