/* Logging in through libssh2, in ssh's order: the agent's keys, key files, then a password. */
#include <stdlib.h>
#include <unistd.h>

#include "remote/session.h"

typedef struct {
	Session *session;
	Host *host;
	const char *user;
	unsigned user_len;
	bool passed_over; /* there is a key that only OpenSSH can use */
	bool locked_out;  /* the server would take a key whose passphrase is not to be had */
	bool gave_password;
} Login;

static bool
finished(const Login *login)
{
	return fx_channel_broken(&login->session->channel) ||
	       fx_ssh2.libssh2_userauth_authenticated(login->session->ssh);
}

/* From the environment, or as typed before, or from the terminal; else NULL. */
static const char *
secret(Host *host, const char *variable, char **typed, const char *what, const char *whose)
{
	if (getenv(variable))
		return getenv(variable);
	if (!*typed && fx_may_prompt(host)) {
		char *prompt = fx_format("%s for %s: ", what, whose);

		fx_progress_clear();
		char *answer = getpass(prompt);
		if (answer) {
			*typed = fx_string(fx_text(answer));
			explicit_bzero(answer, strlen(answer));
		}
		free(prompt);
	}
	return *typed;
}

static bool
is_configured(Host *host, Text blob)
{
	bool found = false;
	size_t at = 0;

	for (const char *file; !found && (file = fx_next_setting(host, "identityfile", &at));) {
		char *path = fx_expand_path(host, file);
		Identity identity = path ? fx_read_identity(path) : (Identity){ .kind = FX_NO_KEY };

		found = fx_equal(fx_contents(&identity.blob), blob);
		free(identity.blob.ptr);
		free(path);
	}
	return found;
}

static void
try_agent_keys(Login *login, LIBSSH2_AGENT *agent)
{
	bool only_configured = fx_setting_is(login->host, "identitiesonly", "yes");
	struct libssh2_agent_publickey *key = nullptr;

	while (!finished(login) && fx_ssh2.libssh2_agent_get_identity(agent, &key, key) == 0) {
		Text blob = { (const char *)key->blob, key->blob_len };

		if (only_configured && !is_configured(login->host, blob))
			continue;
		if (fx_libssh2_takes(fx_key_type(blob)))
			fx_check_connection(login->session,
			    fx_ssh2.libssh2_agent_userauth(agent, login->user, key));
		else
			login->passed_over = true;
	}
}

static void
try_agent(Login *login)
{
	const char *path = fx_next_setting(login->host, "identityagent", &(size_t){});

	if (!path || strcmp(path, "SSH_AUTH_SOCK") == 0)
		path = "$SSH_AUTH_SOCK";
	if (*path == '$')
		path = getenv(path + 1);
	if (!path || !*path || strcmp(path, "none") == 0)
		return;

	LIBSSH2_AGENT *agent = fx_ssh2.libssh2_agent_init(login->session->ssh);
	if (!agent)
		fx_die("out of memory");
	fx_ssh2.libssh2_agent_set_identity_path(agent, path);
	if (fx_ssh2.libssh2_agent_connect(agent) == 0 &&
	    fx_ssh2.libssh2_agent_list_identities(agent) == 0)
		try_agent_keys(login, agent);
	fx_ssh2.libssh2_agent_free(agent);
}

static LIBSSH2_USERAUTH_PUBLICKEY_SIGN_FUNC(decline_to_sign)
{
	(void)session, (void)sig, (void)sig_len, (void)data, (void)data_len;
	*(bool *)*abstract = true;
	return -1;
}

/*
 * A signature is called for only once the server has said yes, so no passphrase is asked in vain.
 */
static bool
server_would_take(Login *login, const Buffer *blob)
{
	bool asked = false;

	fx_check_connection(login->session,
	    fx_ssh2.libssh2_userauth_publickey(login->session->ssh, login->user,
	        (const unsigned char *)blob->ptr, blob->len, decline_to_sign, &(void *){ &asked }));
	return asked;
}

/* False if libssh2 cannot read the file. */
static bool
offer_key_file(Login *login, const char *path, const char *passphrase)
{
	return fx_check_connection(login->session,
	           fx_ssh2.libssh2_userauth_publickey_fromfile_ex(login->session->ssh, login->user,
	               login->user_len, nullptr, path, passphrase)) != LIBSSH2_ERROR_FILE;
}

/*
 * A passphrase that does not work may be right for a cipher that libssh2 lacks: OpenSSH will tell.
 */
static void
try_locked_key(Login *login, const char *path)
{
	const char *passphrase =
	    secret(login->host, "FX_SSH_PASSPHRASE", &login->host->passphrase, "Passphrase", path);

	if (passphrase)
		login->passed_over |= !offer_key_file(login, path, passphrase);
	else
		login->locked_out = true;
}

static void
try_key_file(Login *login, const char *file)
{
	char *path = fx_expand_path(login->host, file);
	Identity identity = path ? fx_read_identity(path) : (Identity){ .kind = FX_FOREIGN_KEY };
	bool usable = fx_libssh2_takes(identity.type);

	if (identity.kind == FX_PLAIN_KEY && usable)
		login->passed_over |= !offer_key_file(login, path, "");
	else if (identity.kind == FX_LOCKED_KEY && usable &&
	         server_would_take(login, &identity.blob))
		try_locked_key(login, path);
	else if (identity.kind == FX_FOREIGN_KEY || (identity.kind > FX_PUBLIC_KEY && !usable))
		login->passed_over = true;
	free(identity.blob.ptr);
	free(path);
}

static void
try_keys(Login *login)
{
	size_t at = 0;

	if (fx_setting_is(login->host, "pubkeyauthentication", "false"))
		return;
	try_agent(login);
	for (const char *file;
	    !finished(login) && (file = fx_next_setting(login->host, "identityfile", &at));)
		try_key_file(login, file);
}

/* libssh2 frees the responses. */
static LIBSSH2_USERAUTH_KBDINT_RESPONSE_FUNC(answer_prompts)
{
	Session *session = *abstract;

	(void)name, (void)name_len, (void)instruction, (void)instruction_len;
	for (int i = 0; i < num_prompts; i++) {
		Text answer = FX_TEXT("");

		if (!prompts[i].echo && session->password) {
			answer = fx_text(session->password);
			session->password = nullptr;
		}
		responses[i].text = fx_string(answer);
		responses[i].length = (unsigned)answer.len;
	}
}

static void
try_password(Login *login, bool by_prompts)
{
	Session *session = login->session;
	Host *host = login->host;
	const char *password =
	    secret(host, "FX_SSH_PASSWORD", &host->password, "Password", host->label);

	session->password = password;
	login->gave_password = password;
	if (password && by_prompts)
		fx_check_connection(
		    session, fx_ssh2.libssh2_userauth_keyboard_interactive_ex(
		                 session->ssh, login->user, login->user_len, answer_prompts));
	else if (password)
		fx_check_connection(
		    session, fx_ssh2.libssh2_userauth_password_ex(session->ssh, login->user,
		                 login->user_len, password, (unsigned)strlen(password), nullptr));
}

static bool
allows(const Login *login, const char *methods, const char *method, const char *setting)
{
	return strstr(methods, method) && fx_setting_is(login->host, setting, "yes");
}

/* The server's methods are asked for only when no key has worked, which saves a round trip. */
static bool
try_other_methods(Login *login)
{
	Session *session = login->session;
	const char *listed =
	    fx_ssh2.libssh2_userauth_list(session->ssh, login->user, login->user_len);

	if (!listed) {
		if (!finished(login))
			fx_channel_time_out(&session->channel);
		return true;
	}

	bool password = allows(login, listed, "password", "passwordauthentication");
	bool prompts =
	    allows(login, listed, "keyboard-interactive", "kbdinteractiveauthentication");
	bool dialogue =
	    prompts && !password && !getenv("FX_SSH_PASSWORD") && fx_may_prompt(login->host);
	if ((login->passed_over && strstr(listed, "publickey")) || dialogue ||
	    (!password && !prompts && allows(login, listed, "gssapi", "gssapiauthentication")))
		return false;

	char *refusal = fx_format("%sthe server takes %s",
	    login->locked_out ? "the key needs its passphrase, and " : "", listed);
	if (password || prompts)
		try_password(login, !password);
	if (!finished(login))
		fx_refuse_login(
		    login->host, login->gave_password ? "the password was refused" : refusal);
	free(refusal);
	return true;
}

bool
fx_log_in(Session *session)
{
	const char *user = fx_next_setting(session->host, "user", &(size_t){});
	Login login = { session, session->host, user, .user_len = (unsigned)strlen(user) };

	try_keys(&login);
	if (!finished(&login) && !try_other_methods(&login))
		return false;
	if (session->dismissed)
		fx_refuse_login(session->host, session->channel.fault);
	return true;
}
