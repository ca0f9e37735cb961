/*
 * Host keys. `ssh-keygen -F` finds a host's lines, since libssh2's reader knows nothing of
 * @revoked, wildcards or ports, and stops at a bad line.
 */
#include <stdlib.h>
#include <unistd.h>

#include "remote/host.h"
#include "stream/stream.h"

static char *
known_name(Host *host)
{
	const char *alias = fx_setting(host, "hostkeyalias"), *name = fx_setting(host, "hostname");

	if (alias || fx_setting_is(host, "port", "22"))
		return fx_format("%s", alias ? alias : name);
	return fx_format("[%s]:%s", name, fx_setting(host, "port"));
}

/* Paths are listed with a space between, and may hold spaces themselves. */
static char *
next_path(const char **list)
{
	const char *start = *list;

	if (!start || !*start)
		return nullptr;
	for (const char *end = start;; end++) {
		end = strchrnul(end, ' ');

		char *path = fx_string((Text){ start, (size_t)(end - start) });
		if (!*end || end[1] == '/' || access(path, F_OK) == 0) {
			*list = *end ? end + 1 : end;
			return path;
		}
		free(path);
	}
}

static const char *
after_word(const char *line)
{
	line += strcspn(line, " \t");
	return line + strspn(line, " \t");
}

/* [@MARKER] HOSTS TYPE BASE64 */
static void
add_known_key(Host *host, const char *line)
{
	KnownKey key = { .role = FX_KEY_TRUSTED };

	line += strspn(line, " \t");
	if (*line == '#' || *line == '\0')
		return;
	if (*line == '@') {
		key.role = fx_starts(fx_text(line), FX_TEXT("@revoked")) ? FX_KEY_REVOKED
		                                                         : FX_KEY_AUTHORITY;
		line = after_word(line);
	}
	key.blob = fx_key_of_line(after_word(line));
	host->known = fx_resize(host->known, host->nknown + 1, sizeof key);
	host->known[host->nknown++] = key;
}

static void
search_file(Host *host, const char *path, const char *name)
{
	Words command = {}, lines = {};
	char *complaint;

	fx_add_word(&command, fx_format("ssh-keygen"));
	fx_add_word(&command, fx_format("-F%s", name));
	fx_add_word(&command, fx_format("-f%s", path));

	int status = fx_run_program(&command, &lines, &complaint);
	if (status != 0 && status != 1)
		fx_die("%s: cannot search %s: %s", host->label, path, complaint);
	for (size_t i = 0; i < lines.count; i++)
		add_known_key(host, lines.at[i]);
	fx_free_words(&lines);
	free(complaint);
}

void
fx_read_known_keys(Host *host)
{
	static const char *const keys[] = { "userknownhostsfile", "globalknownhostsfile" };
	char *name = known_name(host);

	while (host->nknown > 0)
		free(host->known[--host->nknown].blob.ptr);
	for (size_t i = 0; i < FX_COUNT(keys); i++) {
		const char *list = fx_setting(host, keys[i]);

		for (char *path; (path = next_path(&list)); free(path))
			if (strcmp(path, "/dev/null") != 0 && access(path, F_OK) == 0)
				search_file(host, path, name);
	}
	free(name);
}

static bool
is_expected(const Host *host, const char *algorithm)
{
	bool certificate = strstr(algorithm, "-cert-");
	Text type = fx_text(algorithm);

	if (fx_starts(type, FX_TEXT("rsa-sha2-")))
		type = FX_TEXT("ssh-rsa");
	for (const KnownKey *key = host->known; key && key < host->known + host->nknown; key++)
		if (certificate ? key->role == FX_KEY_AUTHORITY
		                : key->role == FX_KEY_TRUSTED &&
		                      fx_equal(fx_key_type(fx_contents(&key->blob)), type))
			return true;
	return false;
}

char *
fx_host_key_algorithms(Host *host)
{
	char *names = fx_algorithms(host, "hostkeyalgorithms"), *rest = names;
	Buffer first = {}, last = {};

	for (char *name; (name = strsep(&rest, ","));)
		if (is_expected(host, name))
			fx_appendf(&first, "%s,", name);
		else
			fx_appendf(&last, "%s,", name);
	fx_append(&first, fx_contents(&last));
	first.ptr[first.len - 1] = '\0';
	free(last.ptr);
	free(names);
	return first.ptr;
}

HostVerdict
fx_judge_host_key(const Host *host, Text blob)
{
	HostVerdict verdict = FX_HOST_UNKNOWN;

	for (size_t i = 0; i < host->nknown; i++) {
		const KnownKey *key = &host->known[i];
		bool same = fx_equal(fx_contents(&key->blob), blob);

		if (key->role == FX_KEY_REVOKED && same)
			return FX_HOST_REVOKED;
		if (key->role == FX_KEY_TRUSTED && verdict != FX_HOST_KNOWN)
			verdict = same ? FX_HOST_KNOWN : FX_HOST_CHANGED;
	}
	return verdict;
}

void
fx_refuse_host(Host *host, HostVerdict verdict)
{
	const char *list = fx_setting(host, "userknownhostsfile");
	char *name = known_name(host), *first = next_path(&list);
	const char *file = first ? first : "known_hosts";

	if (verdict == FX_HOST_REVOKED)
		fx_die(
		    "%s: the host key of %s is revoked; ask the server's owner to install a new one",
		    host->label, name);
	if (verdict == FX_HOST_CHANGED)
		fx_die(
		    "%s: the host key of %s has changed, so this may be another server; if its owner "
		    "confirms the new key, remove the old one with: ssh-keygen -R '%s' -f '%s'",
		    host->label, name, name, file);
	fx_die(
	    "%s: the host key of %s is unknown; check its fingerprint with the server's owner, and "
	    "add it to %s (ssh-keyscan -p %s %s prints it)",
	    host->label, name, file, fx_setting(host, "port"), fx_setting(host, "hostname"));
}
