/*
 * scripts.c
 *		How profiles and source maps refer to JavaScript files.
 */
#include "model/scripts.h"

#include "base/slices.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define UUID_DIGITS 32

/* "https" in "https://host/path", or NO_STR. */
static Str
scheme_of(Str url)
{
	Str scheme = slice_while(url, LETTERS "0123456789+-.");

	return scheme.len > 0 &&
				   str_starts_with(slice_from(url, scheme.len), STR("://"))
			   ? scheme
			   : NO_STR;
}

/* What follows the host of a URL that has this scheme, up to the query. */
static Str
url_path(Str url, Str scheme)
{
	Str rest = slice_before(slice_from(url, scheme.len + strlen("://")), "?#");

	/* Some SDKs write "app://main.js", which has no host. */
	if (slice_before(rest, "/").len == rest.len &&
		!str_starts_with(scheme, STR("http")))
		return rest;
	return slice_from(rest, slice_before(rest, "/").len);
}

/*
 * Appends a path with its percent escapes decoded, unless the result would not
 * be text.
 */
static void
append_unescaped(StringInfo out, Str path)
{
	int start = out->len;

	for (size_t i = 0; i < path.len; i++)
	{
		const unsigned char *c = (const unsigned char *) path.data + i;

		if (*c == '%' && i + 2 < path.len && isxdigit(c[1]) && isxdigit(c[2]))
		{
			char digits[] = {(char) c[1], (char) c[2], '\0'};

			appendStringInfoChar(out, (char) strtol(digits, NULL, 16));
			i += 2;
		}
		else
			appendStringInfoChar(out, (char) *c);
	}
	if (str_valid_length(slice_from(str_of_buffer(out), start)) <
		out->len - start)
	{
		out->len = start;
		append_str(out, path);
	}
}

/*
 * Resolves "." and "..", and separates by slashes.  A ".." at the beginning is
 * dropped.
 */
static Str
plain_path(Str escaped, bool may_be_absolute)
{
	StringInfoData buffer;
	Str rest;
	size_t root;
	size_t len;

	initStringInfo(&buffer);
	append_unescaped(&buffer, escaped);
	rest = str_of_buffer(&buffer);
	len = root = may_be_absolute && slice_while(rest, "/\\").len > 0;

	/* The result never outgrows what has been read, so it is made in place. */
	while (rest.len > 0)
	{
		Str part = slice_before(rest, "/\\");

		rest = slice_from(rest, Min(part.len + 1, rest.len));
		if (str_equal(part, STR("..")))
		{
			while (len > root && buffer.data[--len] != '/')
				;
		}
		else if (part.len > 0 && !str_equal(part, STR(".")))
		{
			if (len > root)
				buffer.data[len++] = '/';
			memmove(buffer.data + len, part.data, part.len);
			len += part.len;
		}
	}
	if (root > 0)
		buffer.data[0] = '/';

	/* A buffer is large, and a map may have very many paths. */
	return (Str){repalloc(buffer.data, len + 1), len};
}

Str
script_path(Str url)
{
	Str scheme = scheme_of(url);

	if (scheme.data)
		return plain_path(url_path(url, scheme), true);
	if (str_starts_with(url, STR("~/")))
		url = slice_from(url, 1);
	return plain_path(slice_before(url, "?"), true);
}

/* Only the path of a file: URL is absolute.  Bundlers make up the others. */
static Str
path_of_source(Str source)
{
	Str scheme = scheme_of(source);

	if (str_starts_with(scheme, STR("http")))
		return (Str){pnstrdup(source.data, source.len), source.len};
	if (scheme.data)
		return plain_path(url_path(source, scheme),
						  str_equal(scheme, STR("file")));
	return plain_path(slice_before(source, "?"), true);
}

Str
source_path(Str root, Str source)
{
	StringInfoData joined;
	Str path;

	initStringInfo(&joined);
	if (root.len > 0 && scheme_of(source).data == NULL)
	{
		append_str(&joined, root);
		if (!str_ends_with(root, STR("/")))
			appendStringInfoChar(&joined, '/');
	}
	append_str(&joined, source);
	path = path_of_source(str_of_buffer(&joined));
	pfree(joined.data);
	return path;
}

bool
in_node_modules(Str path)
{
	return str_starts_with(path, STR("node_modules/")) ||
		   slice_contains(path, STR("/node_modules/"));
}

Str
canonical_debug_id(Str text)
{
	char digits[UUID_DIGITS];
	int count = 0;

	for (size_t i = 0; i < text.len; i++)
	{
		unsigned char c = text.data[i];

		if (c == '-')
			continue;
		if (!isxdigit(c) || count == UUID_DIGITS)
			return NO_STR;
		digits[count++] = (char) pg_ascii_tolower(c);
	}
	if (count < UUID_DIGITS)
		return NO_STR;
	return str_of(psprintf("%.8s-%.4s-%.4s-%.4s-%.12s", digits, digits + 8,
						   digits + 12, digits + 16, digits + 20));
}
