/* A libssh2 session: what channel_libssh2.c, which runs it, shares with login.c. */
#ifndef FX_SESSION_H
#define FX_SESSION_H

#define LIBSSH2_DISABLE_DEPRECATION /* what replaces session_callback_set is not in 1.10 */
#include <libssh2.h>

#include "remote/host.h"
#include "stream/command.h"

#define FX_LIBSSH2_FUNCTIONS(X) \
	X(libssh2_init) \
	X(libssh2_version) \
	X(libssh2_session_init_ex) \
	X(libssh2_session_callback_set) \
	X(libssh2_session_supported_algs) \
	X(libssh2_session_method_pref) \
	X(libssh2_session_flag) \
	X(libssh2_session_set_timeout) \
	X(libssh2_session_set_blocking) \
	X(libssh2_session_handshake) \
	X(libssh2_session_hostkey) \
	X(libssh2_session_last_error) \
	X(libssh2_session_disconnect_ex) \
	X(libssh2_session_free) \
	X(libssh2_userauth_list) \
	X(libssh2_userauth_authenticated) \
	X(libssh2_userauth_publickey) \
	X(libssh2_userauth_publickey_fromfile_ex) \
	X(libssh2_userauth_password_ex) \
	X(libssh2_userauth_keyboard_interactive_ex) \
	X(libssh2_agent_init) \
	X(libssh2_agent_set_identity_path) \
	X(libssh2_agent_connect) \
	X(libssh2_agent_list_identities) \
	X(libssh2_agent_get_identity) \
	X(libssh2_agent_userauth) \
	X(libssh2_agent_free) \
	X(libssh2_channel_open_ex) \
	X(libssh2_channel_process_startup) \
	X(libssh2_channel_handle_extended_data2) \
	X(libssh2_channel_read_ex) \
	X(libssh2_channel_write_ex) \
	X(libssh2_channel_eof)

extern struct Libssh2 {
	FX_LIBSSH2_FUNCTIONS(FX_DECLARE_SYMBOL)
} fx_ssh2;

typedef struct {
	Channel channel;
	Host *host;
	int socket;
	LIBSSH2_SESSION *ssh;
	LIBSSH2_CHANNEL *subsystem;
	bool heard;           /* bytes have come since the last wait */
	double idle_since;    /* the first wait since any SFTP data moved, or 0 */
	bool dismissed;       /* the server said why it was leaving, and it is no passing fault */
	const char *password; /* for keyboard-interactive's first hidden prompt */
} Session;

bool fx_libssh2_takes(Text key_type);

/* Breaks the channel if a libssh2 result says that the connection has gone. Returns the result. */
int fx_check_connection(Session *, int result);

/* False if OpenSSH might do better. If true, it has succeeded or else the channel is broken. */
bool fx_log_in(Session *);

#endif
