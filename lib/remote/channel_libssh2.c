/* The usual channel: the SFTP subsystem on a libssh2 session. */
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "remote/session.h"

enum {
	RECEIVE_WINDOW = 16 << 20,      /* more than is ever asked for at once */
	SIGNS_RSA_WITH_SHA2 = 0x010B00, /* the first version that does */
};

struct Libssh2 fx_ssh2;

static void
load_libssh2(void)
{
	static void *library;

	if (library)
		return;
	library = fx_library("libssh2.so.1", "SFTP");
	fx_ssh2 = (struct Libssh2){ FX_LIBSSH2_FUNCTIONS(FX_LOAD_SYMBOL) };
	if (fx_ssh2.libssh2_init(0) != 0)
		fx_die("libssh2 cannot start");
}

bool
fx_libssh2_takes(Text key_type)
{
	if (fx_equal(key_type, FX_TEXT("ssh-rsa")))
		return fx_ssh2.libssh2_version(SIGNS_RSA_WITH_SHA2);
	return fx_equal(key_type, FX_TEXT("ssh-ed25519")) ||
	       (fx_starts(key_type, FX_TEXT("ecdsa-sha2-")) &&
	           !fx_ends(key_type, FX_TEXT("@openssh.com")));
}

static bool
config_is_beyond_libssh2(Host *host)
{
	static const char *const keys[] = { "proxyjump", "proxycommand", "certificatefile",
		"pkcs11provider", "bindaddress", "bindinterface", "knownhostscommand",
		"revokedhostkeys" };
	const char *shared = fx_setting(host, "controlpath");

	for (size_t i = 0; i < FX_COUNT(keys); i++)
		if (fx_setting(host, keys[i]))
			return true;
	return (shared && access(shared, F_OK) == 0) ||
	       !fx_setting_is(host, "verifyhostkeydns", "false");
}

/* Whether the host may be known by a key that libssh2 cannot ask for. */
static bool
known_only_to_openssh(const Host *host, Text offered)
{
	bool foreign = false;

	for (size_t i = 0; i < host->nknown; i++) {
		const KnownKey *key = &host->known[i];
		Text type = fx_key_type(fx_contents(&key->blob));

		if (key->role == FX_KEY_TRUSTED && fx_equal(type, fx_key_type(offered)))
			return false;
		foreign |= key->role == FX_KEY_AUTHORITY ||
		           (key->role == FX_KEY_TRUSTED && !fx_libssh2_takes(type));
	}
	return foreign;
}

/* Returns 0, or an errno. */
static int
connect_to(Session *session, const struct addrinfo *address)
{
	int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), error;
	Channel trial = {};

	if (fd < 0)
		return errno;
	if (setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) < 0 ||
	    (connect(fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS))
		error = errno;
	else if (!fx_channel_await(&trial, fd, POLLOUT) ||
	         getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof error }) < 0)
		error = ETIMEDOUT;
	if (error)
		close(fd);
	else
		session->socket = fd;
	return error;
}

static void
dial(Session *session)
{
	Host *host = session->host;
	const char *name = fx_setting(host, "hostname"), *port = fx_setting(host, "port");
	struct addrinfo wanted = { .ai_socktype = SOCK_STREAM }, *found;

	if (!fx_setting_is(host, "addressfamily", "any"))
		wanted.ai_family =
		    fx_setting_is(host, "addressfamily", "inet") ? AF_INET : AF_INET6;

	int error = getaddrinfo(name, port, &wanted, &found);
	if (error) {
		fx_channel_break(
		    &session->channel, "cannot find %s: %s", name, gai_strerror(error));
		return;
	}
	for (const struct addrinfo *at = found; at && session->socket < 0; at = at->ai_next)
		error = connect_to(session, at);
	freeaddrinfo(found);
	if (error)
		fx_channel_break(&session->channel, "cannot connect to %s port %s: %s", name, port,
		    strerror(error));
}

/*
 * After half a packet has gone, libssh2 allows no call but the same one again, not even a read. So
 * packets are sent whole. That cannot deadlock: a server must always read, and limits us by its
 * window.
 */
static LIBSSH2_SEND_FUNC(send_whole)
{
	Session *session = *abstract;

	for (size_t done = 0; !fx_channel_broken(&session->channel);) {
		ssize_t sent =
		    send(socket, (const char *)buffer + done, length - done, flags | MSG_NOSIGNAL);

		if (sent >= 0 && (done += (size_t)sent) == length)
			return (ssize_t)length;
		if (sent >= 0 || errno == EAGAIN)
			fx_channel_await(&session->channel, socket, POLLOUT);
		else if (errno != EINTR)
			fx_channel_break(
			    &session->channel, "the connection was lost: %s", strerror(errno));
	}
	return -EPIPE;
}

/* A server without TCP_NODELAY holds its next small packet until the last is acknowledged. */
static LIBSSH2_RECV_FUNC(receive_some)
{
	Session *session = *abstract;
	ssize_t got = recv(socket, buffer, length, flags);

	if (got > 0) {
		session->heard = true;
		if ((size_t)got < length)
			setsockopt(socket, IPPROTO_TCP, TCP_QUICKACK, &(int){ 1 }, sizeof(int));
		return got;
	}
	if (got < 0 && (errno == EAGAIN || errno == EINTR) && !fx_channel_broken(&session->channel))
		return -EAGAIN;
	fx_channel_break(&session->channel, "the connection was lost: %s",
	    got < 0 ? strerror(errno) : "the server closed it");
	return -ECONNRESET;
}

static void
note_farewell(LIBSSH2_SESSION *, int reason, const char *message, int len,
    [[maybe_unused]] const char *language, [[maybe_unused]] int language_len, void **abstract)
{
	Session *session = *abstract;

	session->dismissed = reason != SSH_DISCONNECT_TOO_MANY_CONNECTIONS &&
	                     reason != SSH_DISCONNECT_CONNECTION_LOST;
	fx_channel_break(&session->channel, "the server ended the connection: %.*s",
	    message ? len : 0, message ? message : "");
}

int
fx_check_connection(Session *session, int result)
{
	if (result == LIBSSH2_ERROR_TIMEOUT || result == LIBSSH2_ERROR_SOCKET_TIMEOUT)
		fx_channel_time_out(&session->channel);
	return result;
}

static void
break_with_last_error(Session *session, const char *what)
{
	char *message;

	fx_check_connection(
	    session, fx_ssh2.libssh2_session_last_error(session->ssh, &message, nullptr, 0));
	fx_channel_break(&session->channel, "%s: %s", what, message);
}

static size_t
bytes_moved(Session *session, ssize_t result)
{
	if (result < 0 && result != LIBSSH2_ERROR_EAGAIN)
		break_with_last_error(session, "the connection was lost");
	if (result > 0)
		session->idle_since = 0;
	return result < 0 ? 0 : (size_t)result;
}

static size_t
session_send(Channel *channel, Text bytes)
{
	Session *session = (Session *)channel;
	size_t done = 0, sent;

	do {
		sent = bytes_moved(session, fx_ssh2.libssh2_channel_write_ex(session->subsystem, 0,
		                                bytes.ptr + done, bytes.len - done));
		done += sent;
	} while (sent > 0 && done < bytes.len);
	return done;
}

static size_t
session_receive(Channel *channel, char *to, size_t room)
{
	Session *session = (Session *)channel;
	size_t got =
	    bytes_moved(session, fx_ssh2.libssh2_channel_read_ex(session->subsystem, 0, to, room));

	if (got == 0 && fx_ssh2.libssh2_channel_eof(session->subsystem))
		fx_channel_break(channel, "the server ended the SFTP session");
	return got;
}

/*
 * Any libssh2 call may take in what another was waiting for, so only true silence is waited out.
 * But the server's keepalives do not put off the timeout.
 */
static void
session_wait(Channel *channel, [[maybe_unused]] bool sending)
{
	Session *session = (Session *)channel;

	if (session->idle_since == 0)
		session->idle_since = fx_seconds();
	if (!session->heard)
		fx_channel_await_since(channel, session->socket, POLLIN, session->idle_since);
	session->heard = false;
}

/* A broken connection is reset, so that no request still queued can arrive after a retry's. */
static void
session_close(Channel *channel)
{
	Session *session = (Session *)channel;

	if (fx_channel_broken(channel))
		setsockopt(session->socket, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 },
		    sizeof(struct linger));
	else if (session->heard || session->subsystem)
		fx_ssh2.libssh2_session_disconnect_ex(
		    session->ssh, SSH_DISCONNECT_BY_APPLICATION, "done", "");
	fx_channel_break(channel, "closed");
	fx_ssh2.libssh2_session_free(session->ssh);
	if (session->socket >= 0)
		close(session->socket);
	free(session);
}

/* libssh2 lists certificates among its host keys, but cannot check them. */
static bool
is_among(const char *name, const char **supported, int count)
{
	for (int i = 0; i < count; i++)
		if (strcmp(name, supported[i]) == 0)
			return !strstr(name, "-cert-");
	return false;
}

/* Only names that libssh2 has are passed: 1.10 drops the others with an overlapping memcpy. */
static bool
prefer(Session *session, int method, char *algorithms)
{
	const char **supported = nullptr;
	int count = fx_ssh2.libssh2_session_supported_algs(session->ssh, method, &supported);
	Buffer shared = {};

	for (char *rest = algorithms, *name; (name = strsep(&rest, ","));)
		if (is_among(name, supported, count))
			fx_appendf(&shared, "%s%s", shared.len > 0 ? "," : "", name);

	bool set = shared.len > 0 &&
	           fx_ssh2.libssh2_session_method_pref(session->ssh, method, shared.ptr) == 0;
	free(shared.ptr);
	free(supported);
	free(algorithms);
	return set;
}

/* Left alone, libssh2 offers RC4 and MD5, and asks for a host key that may not be the known one. */
static bool
choose_algorithms(Session *session)
{
	Host *host = session->host;
	char *exchanges = fx_algorithms(host, "kexalgorithms");
	char *with_extensions = fx_format("%s,ext-info-c,kex-strict-c-v00@openssh.com", exchanges);

	free(exchanges);
	return prefer(session, LIBSSH2_METHOD_KEX, with_extensions) &&
	       prefer(session, LIBSSH2_METHOD_HOSTKEY, fx_host_key_algorithms(host)) &&
	       prefer(session, LIBSSH2_METHOD_CRYPT_CS, fx_algorithms(host, "ciphers")) &&
	       prefer(session, LIBSSH2_METHOD_CRYPT_SC, fx_algorithms(host, "ciphers")) &&
	       prefer(session, LIBSSH2_METHOD_MAC_CS, fx_algorithms(host, "macs")) &&
	       prefer(session, LIBSSH2_METHOD_MAC_SC, fx_algorithms(host, "macs"));
}

static Session *
new_session(Host *host)
{
	Session *session = fx_alloc(1, sizeof *session);
	LIBSSH2_SESSION *ssh = fx_ssh2.libssh2_session_init_ex(nullptr, nullptr, nullptr, session);

	if (!ssh)
		fx_die("out of memory");
	*session = (Session){ { session_send, session_receive, session_wait, session_close, "" },
		host, -1, .ssh = ssh };
	fx_ssh2.libssh2_session_callback_set(ssh, LIBSSH2_CALLBACK_SEND, (void *)send_whole);
	fx_ssh2.libssh2_session_callback_set(ssh, LIBSSH2_CALLBACK_RECV, (void *)receive_some);
	fx_ssh2.libssh2_session_callback_set(
	    ssh, LIBSSH2_CALLBACK_DISCONNECT, (void *)note_farewell);
	fx_ssh2.libssh2_session_flag(
	    ssh, LIBSSH2_FLAG_COMPRESS, fx_setting_is(host, "compression", "yes"));
	fx_ssh2.libssh2_session_set_timeout(ssh, fx_channel_timeout_ms());
	return session;
}

/* These return false if OpenSSH must take over; a passing fault only breaks the channel. */
static bool
shake_hands(Session *session)
{
	Text key = {};

	if (fx_check_connection(
	        session, fx_ssh2.libssh2_session_handshake(session->ssh, session->socket)) != 0)
		return fx_channel_broken(&session->channel) && !session->dismissed;
	key.ptr = fx_ssh2.libssh2_session_hostkey(session->ssh, &key.len, nullptr);
	if (!key.ptr)
		return false;

	HostVerdict verdict = fx_judge_host_key(session->host, key);
	if (verdict == FX_HOST_KNOWN)
		return true;
	if (verdict != FX_HOST_REVOKED && known_only_to_openssh(session->host, key))
		return false;
	fx_refuse_host(session->host, verdict);
}

static void
start_subsystem(Session *session)
{
	const Text kind = FX_TEXT("session"), request = FX_TEXT("subsystem"),
	           name = FX_TEXT("sftp");

	session->subsystem = fx_ssh2.libssh2_channel_open_ex(session->ssh, kind.ptr,
	    (unsigned)kind.len, RECEIVE_WINDOW, LIBSSH2_CHANNEL_PACKET_DEFAULT, nullptr, 0);
	if (!session->subsystem ||
	    fx_ssh2.libssh2_channel_handle_extended_data2(
	        session->subsystem, LIBSSH2_CHANNEL_EXTENDED_DATA_IGNORE) != 0 ||
	    fx_ssh2.libssh2_channel_process_startup(session->subsystem, request.ptr,
	        (unsigned)request.len, name.ptr, (unsigned)name.len) != 0)
		break_with_last_error(session, "the server does not start SFTP");
	fx_ssh2.libssh2_session_set_blocking(session->ssh, 0);
}

static bool
establish(Session *session)
{
	Channel *channel = &session->channel;

	if (!choose_algorithms(session))
		return false;
	dial(session);
	if (!fx_channel_broken(channel) && !shake_hands(session))
		return false;
	if (!fx_channel_broken(channel) && !fx_log_in(session))
		return false;
	if (!fx_channel_broken(channel))
		start_subsystem(session);
	return true;
}

Channel *
fx_libssh2_channel(Host *host)
{
	if (config_is_beyond_libssh2(host))
		return nullptr;
	load_libssh2();

	Session *session = new_session(host);
	if (establish(session))
		return &session->channel;
	session_close(&session->channel);
	return nullptr;
}
