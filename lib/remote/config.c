/* A host's settings, as `ssh -G` works them out: a line each, of a lower-case key and a value. */
#include <fcntl.h>
#include <fnmatch.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "remote/host.h"
#include "stream/stream.h"

/* SHA-1, MD5, RIPEMD, short tags, CBC, RC4 and DSA. ssh-rsa is RSA signed with SHA-1. */
static const char *const outdated[] = { "*sha1*", "*md5*", "*ripemd*", "*-96*", "umac-64*", "*cbc*",
	"arcfour*", "ssh-dss*", "ssh-rsa*", "none" };

static void
read_settings(Host *host)
{
	Words command = fx_ssh_command(host);
	char *complaint;

	fx_add_word(&command, fx_format("-G"));
	fx_add_word(&command, fx_format("%s", host->name));
	if (fx_run_program(&command, &host->settings, &complaint) != 0)
		fx_die("%s: cannot read the SSH config: %s", host->label, complaint);
	free(complaint);
}

const char *
fx_next_setting(Host *host, const char *key, size_t *at)
{
	size_t len = strlen(key);

	if (host->settings.count == 0)
		read_settings(host);
	while (*at < host->settings.count) {
		const char *line = host->settings.at[(*at)++];

		if (strncmp(line, key, len) == 0 && line[len] == ' ')
			return line + len + 1;
	}
	return nullptr;
}

const char *
fx_setting(Host *host, const char *key)
{
	const char *value = fx_next_setting(host, key, &(size_t){});

	return value && strcmp(value, "none") != 0 ? value : nullptr;
}

bool
fx_setting_is(Host *host, const char *key, const char *value)
{
	const char *found = fx_next_setting(host, key, &(size_t){});

	return found && strcmp(found, value) == 0;
}

/* Like ssh, this takes the home folder from the account, whatever HOME says. */
static const char *
token_value(Host *host, char token)
{
	const struct passwd *account = getpwuid(getuid());

	switch (token) {
	case '%':
		return "%";
	case 'd':
		return account ? account->pw_dir : nullptr;
	case 'u':
		return account ? account->pw_name : nullptr;
	case 'h':
		return fx_setting(host, "hostname");
	case 'n':
		return host->name;
	case 'p':
		return fx_setting(host, "port");
	case 'r':
		return fx_setting(host, "user");
	default:
		return nullptr;
	}
}

char *
fx_expand_path(Host *host, const char *path)
{
	Buffer expanded = {};

	for (const char *at = path; *at; at++) {
		const char *value = (char[]){ *at, '\0' };

		if (at == path && *at == '~')
			value = at[1] == '/' ? token_value(host, 'd') : nullptr;
		else if (*at == '%')
			value = token_value(host, *++at);
		if (!value || *at == '$') {
			free(expanded.ptr);
			return nullptr;
		}
		fx_appendf(&expanded, "%s", value);
	}
	return expanded.ptr;
}

static bool
is_modern(const char *algorithm)
{
	for (size_t i = 0; i < FX_COUNT(outdated); i++)
		if (fnmatch(outdated[i], algorithm, 0) == 0)
			return false;
	return true;
}

char *
fx_algorithms(Host *host, const char *key)
{
	const char *configured = fx_setting(host, key);
	char *names = fx_format("%s", configured ? configured : "none"), *rest = names;
	Buffer modern = {};

	for (char *name; (name = strsep(&rest, ","));)
		if (is_modern(name))
			fx_appendf(&modern, "%s%s", modern.len > 0 ? "," : "", name);
	free(names);
	if (modern.len == 0)
		fx_die("%s: the SSH config allows only outdated %s (%s); add a modern one",
		    host->label, key, configured ? configured : "none");
	return modern.ptr;
}

bool
fx_may_prompt(Host *host)
{
	int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);

	if (terminal < 0)
		return false;
	close(terminal);
	return !fx_setting_is(host, "batchmode", "yes");
}

void
fx_refuse_login(Host *host, const char *detail)
{
	fx_die(
	    "%s: cannot log in as %s: %s; check User and IdentityFile in the SSH config, the agent, "
	    "FX_SSH_PASSPHRASE or FX_SSH_PASSWORD",
	    host->label, fx_setting(host, "user"), detail);
}
