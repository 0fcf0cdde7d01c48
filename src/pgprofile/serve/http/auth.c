/*
 * auth.c
 *		Who may write, and who may read.
 *
 * The file has a line for each token:
 *
 *		write 3f9c0a... shop		stores profiles, as the service "shop"
 *		write 81d7e4...				stores profiles, under any name
 *		read  c25b66...				opens the explorer and /metrics
 *		read  5e10b9... shop cart	opens the explorer, for these services only
 */
#include "pgprofile/serve/http/auth.h"

#include <arpa/inet.h>
#include <unistd.h>

#include "common/string.h"

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/threads.h"

#define BLANKS " \t\r\n"
#define KEY_BYTES 16

typedef struct Token
{
	struct Token *next;
	Access access;
	char *secret;
	SimpleStringList services; /* empty for all */
} Token;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Token *tokens;
static char *key_of_run;

static void
free_tokens(Token *token)
{
	while (token)
	{
		Token *next = token->next;

		free(token->secret);
		simple_string_list_destroy(&token->services);
		free(token);
		token = next;
	}
}

/* It compares in constant time, which does not reveal a matching prefix. */
static const Token *
find_token(const Token *list, Str guess)
{
	for (; list; list = list->next)
	{
		volatile char difference = 0;

		if (strlen(list->secret) != guess.len)
			continue;
		for (size_t i = 0; i < guess.len; i++)
			difference |= list->secret[i] ^ guess.data[i];
		if (difference == 0)
			return list;
	}
	return NULL;
}

static Str
str_or_none(const char *text)
{
	return text ? str_of(text) : NO_STR;
}

static Token *
add_token(Token **list, Access access, const char *secret)
{
	Token *token = pg_malloc(sizeof(Token));

	*token = (Token){*list, access, pg_strdup(secret)};
	return *list = token;
}

/* Adds a line's token, if it has one, and returns what is wrong or NULL. */
static const char *
read_line(char *line, Token **list)
{
	char *rest;
	const char *access = strtok_r(line, BLANKS, &rest);
	const char *secret = access ? strtok_r(NULL, BLANKS, &rest) : NULL;
	const char *service;
	Token *token;
	bool writes;

	if (access == NULL || access[0] == '#')
		return NULL;
	writes = strcmp(access, "write") == 0;
	if (secret == NULL || secret[0] == '#' ||
		(!writes && strcmp(access, "read") != 0))
		return "expected \"write TOKEN [SERVICE]\" or \"read TOKEN "
			   "[SERVICE]...\"";
	if (find_token(*list, str_of(secret)))
		return "an earlier line has the same token";

	token = add_token(list, writes ? ACCESS_WRITE : ACCESS_READ, secret);
	while ((service = strtok_r(NULL, BLANKS, &rest)) && service[0] != '#')
	{
		if (writes && token->services.head)
			return "a token writes as one service, whose name is one word";
		simple_string_list_append(&token->services, service);
	}
	return NULL;
}

void
auth_create_key(void)
{
	unsigned char random[KEY_BYTES];
	StringInfoData text;

	if (getentropy(random, sizeof(random)) != 0)
		pg_fatal("could not generate random bytes: %m");
	initStringInfo(&text);
	for (int i = 0; i < KEY_BYTES; i++)
		appendStringInfo(&text, "%02x", random[i]);
	key_of_run = text.data;
	add_token(&tokens, ACCESS_READ, key_of_run);
}

const char *
auth_key(void)
{
	return key_of_run;
}

bool
auth_load_tokens(void)
{
	FILE *file = fopen(config.tokens, "r");
	const char *fault = NULL;
	Token *list = NULL;
	int number = 0;
	char *line;

	if (file == NULL)
	{
		log_message(PG_LOG_ERROR, "could not open \"%s\": %m", config.tokens);
		return false;
	}
	while (fault == NULL && (line = pg_get_line(file, NULL)) != NULL)
	{
		const char *start = str_without_bom(str_of(line)).data;

		number++;
		fault = read_line(unconstify(char *, start), &list);
		pfree(line);
	}
	if (fault == NULL && ferror(file))
		fault = "the file cannot be read";
	if (fault == NULL && list == NULL)
		fault = "the file ends without a token";
	(void) fclose(file);

	if (fault)
		log_message(PG_LOG_ERROR, "%s:%d: %s", config.tokens, number, fault);
	else
	{
		Token *old = tokens;

		pthread_mutex_lock(&lock);
		tokens = list;
		pthread_mutex_unlock(&lock);
		list = old;
	}
	free_tokens(list);
	return fault == NULL;
}

/* From a header such as "Sentry sentry_version=7, sentry_key=KEY". */
static Str
sentry_key(const char *header)
{
	const char *key = header ? strstr(header, "sentry_key=") : NULL;

	if (key == NULL)
		return NO_STR;
	key += strlen("sentry_key=");
	key += *key == '"';
	return (Str){key, strcspn(key, "\", ")};
}

static Str
bearer_token(const char *header)
{
	if (header == NULL || pg_strncasecmp(header, "Bearer ", 7) != 0)
		return NO_STR;
	return str_of(header + 7 + strspn(header + 7, " "));
}

Str
auth_sentry_key(const Request *request)
{
	const Str keys[] = {
		sentry_key(request_header(request, "X-Sentry-Auth")),
		sentry_key(request_header(request, "Authorization")),
		str_or_none(request_argument(request, "sentry_key")),
	};

	for (size_t i = 0; i < lengthof(keys); i++)
	{
		if (keys[i].len > 0)
			return keys[i];
	}
	return str_or_none(request->body_token);
}

bool
auth_has_offer(const Request *request)
{
	return auth_sentry_key(request).len > 0 ||
		   request_header(request, "Authorization") != NULL;
}

static void
bind_services(Request *request, const Token *token)
{
	for (SimpleStringListCell *c = token->services.head; c; c = c->next)
	{
		if (token->access == ACCESS_WRITE)
			request->service = pg_strdup(c->val);
		else
			simple_string_list_append(&request->visible, c->val);
	}
}

bool
auth_check_token(Request *request, Access access, Refusal *refusal)
{
	const char *authorization = request_header(request, "Authorization");
	const char *accept = request_header(request, "Accept");
	char *password = NULL;
	char *user =
		MHD_basic_auth_get_username_password(request->connection, &password);
	const Str offers[] = {
		sentry_key(request_header(request, "X-Sentry-Auth")),
		sentry_key(authorization),
		bearer_token(authorization),
		str_or_none(password),
		str_or_none(user),
		str_or_none(request->body_token),
		str_or_none(request_header(request, "X-Profile-Key")),

		/*
		 * An address ends up in histories, so it cannot carry a reader's token.
		 * The key lasts only as long as this process.
		 */
		str_or_none(key_of_run ? request_argument(request, "key") : NULL),
		str_or_none(access == ACCESS_WRITE
						? request_argument(request, "sentry_key")
						: NULL),
	};
	bool is_allowed = false;
	bool is_known = false;

	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < lengthof(offers) && !is_allowed; i++)
	{
		const Token *token = find_token(tokens, offers[i]);

		is_known |= token != NULL;
		is_allowed = token && token->access == access;
		if (is_allowed)
			bind_services(request, token);
	}
	pthread_mutex_unlock(&lock);
	MHD_free(user);
	MHD_free(password);

	if (is_allowed)
		return true;
	/* After 403 a browser would keep the password, and never ask again. */
	if (is_known && access == ACCESS_READ && accept &&
		strstr(accept, "text/html"))
		return refuse(refusal, MHD_HTTP_UNAUTHORIZED,
					  "this token may not read");
	if (is_known)
		return refuse(refusal, MHD_HTTP_FORBIDDEN, "this token may not %s",
					  access == ACCESS_READ ? "read" : "write");
	return refuse(refusal, MHD_HTTP_UNAUTHORIZED,
				  key_of_run ? "reading needs the key in the address that the "
							   "server printed when it started"
							 : "the token is missing or unknown");
}

static bool
is_local_name(const char *name)
{
	struct in_addr address;

	for (SimpleStringListCell *c = config.allowed_hosts.head; c; c = c->next)
	{
		if (pg_strcasecmp(name, c->val) == 0)
			return true;
	}
	if (inet_pton(AF_INET, name, &address) == 1)
		return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return pg_strcasecmp(name, "localhost") == 0 || strcmp(name, "[::1]") == 0;
}

/* For HOST or HOST:PORT. */
static bool
is_local_host(const char *host)
{
	char *name = pg_strdup(host);
	char *port = strrchr(name, ':');
	bool is_local;

	if (port && port[1 + strspn(port + 1, DIGITS)] == '\0')
		*port = '\0';
	is_local = is_local_name(name);
	pfree(name);
	return is_local;
}

bool
auth_check_origin(const Request *request, Refusal *refusal)
{
	const char *origin = request_header(request, "Origin");

	/* Any page can have its origin sent as "null", which has no host. */
	const char *host = origin ? strstr(origin, "://") : NULL;

	return origin == NULL || (host && is_local_host(host + strlen("://"))) ||
		   refuse(refusal, MHD_HTTP_FORBIDDEN,
				  "a page of another host may write only if the server has "
				  "--tokens or --no-auth");
}

bool
auth_check_host(const Request *request, Refusal *refusal)
{
	const char *host = request_header(request, "Host");

	/* No browser leaves it out. */
	return host == NULL || is_local_host(host) ||
		   refuse(refusal, MHD_HTTP_FORBIDDEN,
				  "the Host header does not name this machine; behind a "
				  "proxy, start the server with --allow-host");
}
