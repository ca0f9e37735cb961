/* Connections, retries and the words for what went wrong. */
#include "remote/server.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { DEFAULT_TIMEOUT = 30, DEFAULT_RETRIES = 3, LONGEST_PAUSE = 60 };

static Server *servers;
static char problem[2048];

static uint64_t
count_from_environment(const char *name, uint64_t otherwise)
{
	const char *value = getenv(name);

	return value && *value ? fx_parse_count(name, value) : otherwise;
}

Patience *
fx_remote_patience(void)
{
	static Patience patience;
	static bool known;

	if (!known) {
		patience.timeout = count_from_environment("FX_SSH_TIMEOUT", DEFAULT_TIMEOUT);
		patience.retries = count_from_environment("FX_SSH_RETRIES", DEFAULT_RETRIES);
		known = true;
	}
	return &patience;
}

/* Another thread may be ending the process while this one is in the middle of a packet. */
static void
hang_up(void)
{
	for (Server *server = servers; server && gettid() == getpid(); server = server->next)
		fx_sftp_end(&server->sftp);
}

Server *
fx_server(Host host)
{
	for (Server *server = servers; server; server = server->next)
		if (strcmp(server->host.label, host.label) == 0) {
			free(host.label);
			free(host.user);
			free(host.name);
			free(host.port);
			return server;
		}

	Server *server = fx_alloc(1, sizeof *server);
	server->host = host;
	server->next = servers;
	return servers = server;
}

uint64_t
fx_server_identity(Server *server)
{
	static const char *const keys[] = { "user", "hostname", "port", "proxyjump" };
	uint64_t hash = 0;

	for (size_t i = 0; i < FX_COUNT(keys); i++) {
		const char *value = fx_setting(&server->host, keys[i]);

		if (value)
			hash = XXH64(value, strlen(value), hash);
	}
	return hash;
}

static Channel *
open_channel(Host *host)
{
	static bool will_hang_up;
	Channel *channel = nullptr;

	fx_read_known_keys(host);
	if (!host->needs_openssh)
		channel = fx_libssh2_channel(host);
	/*
	 * Only now, so that it runs before the handler by which libssh2's cryptography shuts down.
	 */
	if (!will_hang_up)
		will_hang_up = atexit(hang_up) == 0;
	host->needs_openssh = !channel;
	return channel ? channel : fx_openssh_channel(host);
}

Sftp *
fx_connect(Server *server)
{
	if (!server->sftp.channel)
		fx_sftp_begin(&server->sftp, open_channel(&server->host));
	return &server->sftp;
}

/* The first retry comes at once, since the usual cause is a connection dropped for being idle. */
bool
fx_retry(RemoteResult result, uint64_t *retries)
{
	uint64_t most = fx_remote_patience()->retries;

	if (result != FX_REMOTE_UNREACHABLE || *retries >= most)
		return false;
	fx_notice("%s; retry %" PRIu64 " of %" PRIu64, problem, *retries + 1, most);
	if (*retries > 0)
		sleep((unsigned)fx_min(1u << fx_min(*retries, 16), LONGEST_PAUSE));
	++*retries;
	return true;
}

const char *
fx_remote_problem(void)
{
	return problem;
}

RemoteResult
fx_refused(Place place, const char *fmt, ...)
{
	char *url = fx_url(place);
	int len = snprintf(problem, sizeof problem, "%.1024s: ", url);
	va_list args;

	va_start(args, fmt);
	vsnprintf(problem + len, sizeof problem - (size_t)len, fmt, args);
	va_end(args);
	free(url);
	return FX_REMOTE_REFUSED;
}

RemoteResult
fx_answer_problem(Place place, const Answer *answer, const char *doing)
{
	const char *cause = fx_sftp_cause(&place.server->sftp, answer);

	if (doing && answer->status != SFTP_LOST)
		fx_refused(place, "cannot %s: %s", doing, cause);
	else
		fx_refused(place, "%s", cause);
	if (answer->status == SFTP_LOST)
		return FX_REMOTE_UNREACHABLE;
	return answer->status == SFTP_ABSENT ? FX_REMOTE_ABSENT : FX_REMOTE_REFUSED;
}
