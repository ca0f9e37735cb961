/* sftp://[USER@]HOST[:PORT]/PATH, as curl reads it. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "remote/server.h"

#define SCHEME "sftp://"
#define HOST_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

bool
fx_is_url(const char *text)
{
	return strncasecmp(text, SCHEME, strlen(SCHEME)) == 0;
}

/* The URL is never shown, since it may hold a password. */
[[noreturn]] static void
refuse(const char *flaw)
{
	fx_die("an sftp:// URL %s; the form is sftp://[USER@]HOST[:PORT]/PATH", flaw);
}

/* A % without two hexadecimal digits is itself. */
static char *
decode(Text text)
{
	char *decoded = fx_string(text), *to = decoded;

	for (const char *at = decoded; *at; at++) {
		if (*at != '%' || !isxdigit((uint8_t)at[1]) || !isxdigit((uint8_t)at[2])) {
			*to++ = *at;
			continue;
		}

		char byte = (char)strtoul((char[]){ at[1], at[2], '\0' }, nullptr, 16);
		if (byte == '\0')
			refuse("cannot hold %00");
		*to++ = byte;
		at += 2;
	}
	*to = '\0';
	return decoded;
}

/* A config may hand the user and host to a shell, in ProxyCommand or Match exec. */
static char *
parse_user(Text text)
{
	if (memchr(text.ptr, ':', text.len))
		fx_die("an sftp:// URL cannot hold a password; put it in FX_SSH_PASSWORD");

	char *user = decode(text);
	bool plain = *user && *user != '-' && !strpbrk(user, "'\"`$;&|<>(){}*?[ ") &&
	             !fx_ends(fx_text(user), FX_TEXT("\\"));
	for (const char *at = user; *at; at++)
		plain &= !iscntrl((uint8_t)*at);
	if (!plain)
		refuse("has a bad user name (an odd one can be the User in the SSH config)");
	return user;
}

static void
parse_address(Host *host, const char *at, const char *end)
{
	bool bracketed = *at == '[';
	size_t len = strspn(at += bracketed, bracketed ? HOST_BYTES ":" : HOST_BYTES);

	if (len == 0 || *at == '-' || (bracketed && at[len] != ']'))
		refuse("has a bad host");
	host->name = fx_string((Text){ at, len });
	at += len + bracketed;
	if (at == end)
		return;
	if (*at != ':')
		refuse("has a bad host");

	char *rest;
	unsigned long port = strtoul(++at, &rest, 10);
	if (!isdigit((uint8_t)*at) || rest != end || port == 0 || port > UINT16_MAX)
		refuse("has a bad port");
	host->port = fx_format("%lu", port);
}

Place
fx_parse_url(const char *url)
{
	const char *start = url + strlen(SCHEME), *path = strchrnul(start, '/');
	const char *at_sign = memrchr(start, '@', (size_t)(path - start));
	Host host = { .label = fx_format(SCHEME "%.*s", (int)(path - start), start) };

	if (at_sign)
		host.user = parse_user((Text){ start, (size_t)(at_sign - start) });
	parse_address(&host, at_sign ? at_sign + 1 : start, path);
	if (!*path)
		refuse("needs a path, such as /~/ for the home folder");

	bool in_home = path[1] == '~' && (path[2] == '/' || path[2] == '\0');
	char *decoded = decode(fx_text(in_home ? path + 2 + strspn(path + 2, "/") : path));
	if (in_home && *decoded == '/')
		refuse("cannot have %2F straight after /~/");
	return (Place){ fx_server(host), decoded };
}

void
fx_append_url_part(Buffer *url, Text name)
{
	while (name.len > 0) {
		size_t len = fx_valid_utf8(name);

		for (size_t i = 0; i < len; i++)
			fx_append(
			    url, name.ptr[i] == '%' ? FX_TEXT("%25") : fx_slice(name, i, i + 1));
		if (len < name.len)
			fx_appendf(url, "%%%02X", (uint8_t)name.ptr[len++]);
		name = fx_slice(name, len, name.len);
	}
}

char *
fx_url(Place place)
{
	Text path = fx_text(place.path);
	Buffer url = {};

	fx_appendf(&url, "%s%s", place.server->host.label, *place.path == '/' ? "" : "/~/");
	if (fx_starts(path, FX_TEXT("/~"))) {
		fx_append(&url, FX_TEXT("/%7E"));
		path = fx_slice(path, 2, path.len);
	}
	fx_append_url_part(&url, path);

	char *text = fx_string(fx_contents(&url));
	free(url.ptr);
	return text;
}
