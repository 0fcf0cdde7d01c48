/*
 * daemon.c
 *		Listens, receives requests within the limits, and hands them on.
 *
 * libmicrohttpd calls on_request() when the headers have arrived, again for
 * each piece of the body, and once more at its end.  It can reply at the first
 * call and the last, so a body that is refused on the way is read to its end.
 */
#include "pgprofile/serve/daemon.h"

#include <netdb.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/http/deadline.h"
#include "pgprofile/serve/protocols/protocol.h"
#include "pgprofile/serve/routes.h"
#include "pgprofile/serve/threads.h"

/* Longer than agents wait, so that none sends just as its connection closes. */
#define IDLE_SECONDS 100

/* All bodies in memory may together be so many times the largest allowed. */
#define BODIES_HELD 8

#define LINGER_MILLISECONDS 2000
#define STOP_SECONDS 15
#define SPARE_DESCRIPTORS 1024
#define STACK_BYTES ((size_t) 1024 * 1024)

typedef struct Exchange
{
	Request request;
	const Route *route; /* NULL until the headers have arrived */
	Refusal refusal;	/* its status is 0 while all is well */
	bool has_unread_body;
} Exchange;

static struct MHD_Daemon *httpd;
static int listener;
static bool is_on_loopback;
static char *address; /* as in a URL */
static char *own_url;
static char *certificate;
static char *key;

static atomic_bool has_started;
static atomic_int exchanges;
static _Atomic int64 bytes_held;

static void
drop_body(Request *request)
{
	bytes_held -= request->body.len;
	free(request->body.data);
	request->body = (StringInfoData){0};
}

static bool
check_size(Exchange *e, uint64 bytes)
{
	int64 limit = protocol_max_bytes(e->route->protocol);

	return bytes <= limit || refuse(&e->refusal, MHD_HTTP_CONTENT_TOO_LARGE,
									"the body exceeds the limit of %lld bytes",
									(long long) limit);
}

static void
add_to_body(Exchange *e, const char *data, size_t size)
{
	StringInfo body = &e->request.body;

	if (e->refusal.status != 0 || strcmp(e->request.method, "POST") != 0)
		return;
	appendBinaryStringInfo(body, data, size);
	bytes_held += size;
	if (e->request.awaits_token && body->len >= TOKEN_BYTES)
		route_admits_body(e->route, &e->request, &e->refusal);
	if (e->refusal.status == 0 && bytes_held > BODIES_HELD * config.max_bytes)
		refuse(&e->refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
			   "too many large requests are arriving at once");
	if (!check_size(e, body->len) || e->refusal.status != 0)
		drop_body(&e->request);
}

static enum MHD_Result
check_argument(void *refusal, enum MHD_ValueKind kind, const char *name,
			   size_t name_size, const char *value, size_t value_size)
{
	if (value == NULL || strlen(value) == value_size)
		return MHD_YES;
	refuse(refusal, MHD_HTTP_BAD_REQUEST, "the query has a zero byte");
	return MHD_NO;
}

static bool
admit(Exchange *e)
{
	Request *request = &e->request;
	const char *length = request_header(request, "Content-Length");

	if (is_on_loopback && !auth_check_host(request, &e->refusal))
		return false;
	if (!route_admits(e->route, request, &e->refusal))
		return false;
	MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND,
								check_argument, &e->refusal);
	return e->refusal.status == 0 &&
		   check_size(e, length ? strtoull(length, NULL, 10) : 0);
}

static enum MHD_Result
answer(Exchange *e)
{
	Request *request = &e->request;

	deadline_set(request->connection, 0);
	if (request->awaits_token && e->refusal.status == 0)
		route_admits_body(e->route, request, &e->refusal);
	route_answer(e->route, request, &e->refusal);
	drop_body(request);
	deadline_set(request->connection, config.timeout_seconds);
	if (is_stopping())
		reply_header(request, "Connection", "close");
	return MHD_queue_response(request->connection, request->status,
							  request->response);
}

/* Called with the first line of a request. */
static void *
on_begin(void *unused, const char *uri, struct MHD_Connection *connection)
{
	Exchange *e = pg_malloc0(sizeof(Exchange));

	e->request.connection = connection;
	initStringInfo(&e->request.body);
	deadline_set(connection, config.timeout_seconds);
	exchanges++;
	return e;
}

static enum MHD_Result
on_request(void *unused, struct MHD_Connection *connection, const char *path,
		   const char *method, const char *version, const char *data,
		   size_t *size, void **context)
{
	Exchange *e = *context;

	if (e->route == NULL)
	{
		e->request.method = method;
		e->request.path = path;
		e->route = route_find(&e->request);
		e->has_unread_body = !admit(e);
		return e->has_unread_body ? answer(e) : MHD_YES;
	}
	if (*size == 0)
		return answer(e);
	add_to_body(e, data, *size);
	*size = 0;
	return MHD_YES;
}

/*
 * Closing a socket that has unread bytes resets it, and a client that is still
 * sending would see that in place of our reply.  Its deadline ends this too.
 */
static void
linger(int socket)
{
	char ignored[16 * 1024];

	while (poll(&(struct pollfd){socket, POLLIN}, 1, LINGER_MILLISECONDS) > 0 &&
		   recv(socket, ignored, sizeof(ignored), 0) > 0)
		continue;
}

static void
on_end(void *unused, struct MHD_Connection *connection, void **context,
	   enum MHD_RequestTerminationCode outcome)
{
	Exchange *e = *context;
	Request *request = &e->request;

	if (e == NULL)
		return;
	exchanges--;
	if (e->has_unread_body && outcome == MHD_REQUEST_TERMINATED_COMPLETED_OK)
	{
		shutdown(request_socket(request), SHUT_WR);
		linger(request_socket(request));
	}
	deadline_set(connection, IDLE_SECONDS);
	if (request->response)
		MHD_destroy_response(request->response);
	drop_body(request);
	free(request->service);
	simple_string_list_destroy(&request->visible);
	free(request->body_token);
	pfree(e);
	*context = NULL;
}

/* After startup its messages are about clients, and may quote their tokens. */
__attribute__((format(printf, 2, 0))) static void
on_message(void *unused, const char *format, va_list arguments)
{
	if (!has_started)
		pg_log_generic_v(PG_LOG_ERROR, PG_LOG_PRIMARY, format, arguments);
}

static struct addrinfo *
resolve(void)
{
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM,
							 .ai_flags = AI_PASSIVE | AI_NUMERICSERV};
	struct addrinfo *found;
	char *copy = pg_strdup(config.listen);
	char *host = copy;
	char *port = strrchr(copy, ':');
	int status;

	if (port == NULL || port[1] == '\0' ||
		strtoul(port + 1, NULL, 10) > PG_UINT16_MAX)
		usage_error("--listen needs HOST:PORT, such as 127.0.0.1:4040");
	if (host[0] == '[' && port[-1] == ']')
	{
		host++;
		port[-1] = '\0';
	}
	*port++ = '\0';
	status = getaddrinfo(*host ? host : NULL, port, &hints, &found);
	if (status != 0)
		pg_fatal("could not resolve \"%s\": %s", config.listen,
				 gai_strerror(status));
	pfree(copy);
	return found;
}

static bool
is_loopback(const struct sockaddr *socket)
{
	const struct sockaddr_in *v4 = (const struct sockaddr_in *) socket;
	const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *) socket;

	if (socket->sa_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(&v6->sin6_addr);
	return ntohl(v4->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static char *
read_pem(const char *path)
{
	FILE *file = fopen(path, "r");
	char *text = NULL;
	size_t size = 0;

	if (file == NULL)
		pg_fatal("could not open \"%s\": %m", path);
	if (getdelim(&text, &size, '\0', file) < 0)
		pg_fatal("\"%s\" is empty or cannot be read", path);
	(void) fclose(file);
	return text;
}

void
daemon_bind(void)
{
	struct addrinfo *found = resolve();
	char host[NI_MAXHOST];
	char port[NI_MAXSERV];

	is_on_loopback = is_loopback(found->ai_addr);
	if (!is_on_loopback && !config.tokens && !config.no_auth)
		usage_error("to listen beyond loopback, give --tokens, or --no-auth to "
					"let anybody write and read");
	if (config.tls_cert)
	{
		certificate = read_pem(config.tls_cert);
		key = read_pem(config.tls_key ? config.tls_key : config.tls_cert);
	}

	listener = socket(found->ai_family, SOCK_STREAM, 0);
	if (listener < 0 ||
		setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1},
				   sizeof(int)) != 0 ||
		bind(listener, found->ai_addr, found->ai_addrlen) != 0 ||
		getsockname(listener, found->ai_addr, &found->ai_addrlen) != 0 ||
		getnameinfo(found->ai_addr, found->ai_addrlen, host, sizeof(host), port,
					sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV) != 0)
		pg_fatal("could not listen on %s: %m", config.listen);
	address = psprintf(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
	freeaddrinfo(found);
}

/* Raises the limit on open files, and keeps some for the spool and database. */
static unsigned int
connection_limit(void)
{
	rlim_t wanted = (rlim_t) config.max_connections + SPARE_DESCRIPTORS;
	struct rlimit limit = {0};

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = Max(limit.rlim_cur, Min(wanted, limit.rlim_max));
	if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
		pg_fatal("could not raise the limit on open files: %m");
	if (limit.rlim_cur >= wanted)
		return config.max_connections;
	wanted = Min(config.max_connections, limit.rlim_cur * 3 / 4);
	if (wanted < config.max_connections)
		pg_log_warning("the limit on open files allows only %d connections",
					   (int) wanted);
	return wanted;
}

void
daemon_start(void)
{
	struct MHD_OptionItem tls[] = {
		{MHD_OPTION_HTTPS_MEM_CERT, 0, certificate},
		{MHD_OPTION_HTTPS_MEM_KEY, 0, key},
		{MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
		{MHD_OPTION_END},
	};

	if (!certificate)
		tls[0].option = MHD_OPTION_END;
	if (listen(listener, SOMAXCONN) != 0 || !pg_set_noblock(listener))
		pg_fatal("could not listen on %s: %m", config.listen);

	/* clang-format off */
	httpd = MHD_start_daemon(
		MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
		MHD_USE_ITC | MHD_USE_ERROR_LOG | (certificate ? MHD_USE_TLS : 0),
		0, NULL, NULL, on_request, NULL,
		MHD_OPTION_EXTERNAL_LOGGER, on_message, NULL,
		MHD_OPTION_LISTEN_SOCKET, listener,
		MHD_OPTION_CONNECTION_LIMIT, connection_limit(),
		MHD_OPTION_THREAD_STACK_SIZE, STACK_BYTES,
		MHD_OPTION_NOTIFY_CONNECTION, deadline_track, NULL,
		MHD_OPTION_URI_LOG_CALLBACK, on_begin, NULL,
		MHD_OPTION_NOTIFY_COMPLETED, on_end, NULL,
		MHD_OPTION_ARRAY, tls,
		MHD_OPTION_END);
	/* clang-format on */
	if (httpd == NULL)
		pg_fatal("could not start the HTTP server%s",
				 certificate ? "; check the certificate and its key" : "");
	has_started = true;
	start_thread(deadline_enforce, NULL);

	own_url = psprintf("%s://%s", certificate ? "https" : "http", address);

	/* Even with --quiet, since there is no other way to learn the key. */
	if (auth_key())
		(void) fprintf(stderr, "pgprofile: the explorer is at %s/?key=%s\n",
					   own_url, auth_key());
	log_message(PG_LOG_INFO, "listening on %s", own_url);
}

const char *
daemon_url(void)
{
	return own_url;
}

void
daemon_stop(void)
{
	double deadline = steady_time() + STOP_SECONDS;

	MHD_quiesce_daemon(httpd);
	shutdown(listener, SHUT_RDWR);
	while (exchanges > 0 && steady_time() < deadline)
		pg_usleep(10 * 1000);
	MHD_stop_daemon(httpd);
	close(listener);
}
