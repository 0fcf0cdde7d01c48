/*
 * source_links.c
 *		Where the explorer finds source code: --source-url and --source-root.
 */
#include "pgprofile/serve/explorer/source_links.h"

#include "pgprofile/serve/config.h"

static const char *const placeholders[] = {"{file}", "{line}", "{release}",
										   "{version}", "{service}"};

static bool
is_web_address(const char *text)
{
	return strncmp(text, "http://", strlen("http://")) == 0 ||
		   strncmp(text, "https://", strlen("https://")) == 0;
}

/* What follows "SERVICE=" in an option's value, or all of it. */
static const char *
setting_in(const char *value)
{
	const char *sign = strchr(value, '=');

	return sign == NULL || is_web_address(value) ? value : sign + 1;
}

static bool
begins_with_placeholder(const char *text)
{
	for (size_t i = 0; i < lengthof(placeholders); i++)
	{
		if (strncmp(text, placeholders[i], strlen(placeholders[i])) == 0)
			return true;
	}
	return false;
}

/* The values come from profiles, which must not choose where a link leads. */
static bool
has_placeholder_in_host(const char *url)
{
	const char *host = strstr(url, "//") + strlen("//");
	size_t length = strcspn(host, "/?#{");

	return length == 0 || host[length] == '{';
}

static void
check_encoding(const char *option, const char *value)
{
	json_t *string = json_string(value);

	if (string == NULL)
		usage_error("%s must be in UTF-8", option);
	json_decref(string);
}

void
source_links_check(void)
{
	for (SimpleStringListCell *c = config.source_roots.head; c; c = c->next)
		check_encoding("--source-root", c->val);
	for (SimpleStringListCell *c = config.source_urls.head; c; c = c->next)
	{
		const char *url = setting_in(c->val);

		check_encoding("--source-url", c->val);
		if (!is_web_address(url) || strstr(url, "{file}") == NULL)
			usage_error("--source-url must begin with http:// or https://, and "
						"contain {file}");
		if (has_placeholder_in_host(url))
			usage_error("in --source-url, the host must be written out");
		for (const char *at = strchr(url, '{'); at; at = strchr(at + 1, '{'))
		{
			if (!begins_with_placeholder(at))
				usage_error("in --source-url, braces may hold only file, line, "
							"release, version or service");
		}
	}
	if (config.source_roots.head && config.source_urls.head == NULL)
		usage_error("--source-root needs --source-url");
}

/* The settings that name this service, or else those that name none. */
static json_t *
settings_for(const SimpleStringList *values, const char *service)
{
	json_t *own = json_array();
	json_t *common = json_array();
	size_t length = strlen(service);
	bool has_own;

	for (SimpleStringListCell *c = values->head; c; c = c->next)
	{
		const char *setting = setting_in(c->val);

		if (setting == c->val)
			json_array_append_new(common, json_string(setting));
		else if (strncmp(c->val, service, length) == 0 &&
				 setting == c->val + length + 1)
			json_array_append_new(own, json_string(setting));
	}
	has_own = json_array_size(own) > 0;
	json_decref(has_own ? common : own);
	return has_own ? own : common;
}

char *
source_links_of(const char *service)
{
	json_t *urls = settings_for(&config.source_urls, service);
	size_t count = json_array_size(urls);
	json_t *rows =
		count == 0
			? json_array()
			: json_pack("[{sOso}]", "url", json_array_get(urls, count - 1),
						"roots", settings_for(&config.source_roots, service));
	char *text = json_dumps(rows, JSON_COMPACT);

	if (text == NULL)
		pg_fatal("out of memory");
	json_decref(rows);
	json_decref(urls);
	return text;
}
