/*
 * What is known of an SSH server, and the two ways to reach it. OpenSSH's own programs read the
 * config and known_hosts, so both mean just what they mean to ssh(1).
 */
#ifndef FX_HOST_H
#define FX_HOST_H

#include <sys/types.h>

#include "remote/channel.h"

/* A list of strings that it owns, with a NULL after the last. Start with {}. */
typedef struct {
	char **at;
	size_t count, cap;
} Words;

void fx_add_word(Words *, char *word);
void fx_free_words(Words *);

typedef struct {
	enum { FX_KEY_TRUSTED, FX_KEY_REVOKED, FX_KEY_AUTHORITY } role;
	Buffer blob;
} KnownKey;

typedef struct {
	char *label;              /* sftp://USER@HOST:PORT, as it was written */
	char *user, *name, *port; /* its parts; the first and last may be NULL */
	Words settings;           /* the lines of `ssh -G` */
	KnownKey *known;
	size_t nknown;
	char *password, *passphrase; /* as typed, for when the connection must be made again */
	bool needs_openssh;
} Host;

/* The config. The first use reads it. */
const char *fx_setting(Host *, const char *key);                  /* NULL if unset or "none" */
const char *fx_next_setting(Host *, const char *key, size_t *at); /* start with *at = 0 */
bool fx_setting_is(Host *, const char *key, const char *value);
char *fx_expand_path(Host *, const char *);   /* ~ and %-tokens; NULL if only ssh can */
char *fx_algorithms(Host *, const char *key); /* the modern ones of those configured */
bool fx_may_prompt(Host *);

/* Programs. `command` is "ssh" with the arguments that choose the config, user and port. */
Words fx_ssh_command(const Host *);
pid_t fx_spawn(const Words *command, char *const *environment, int in, int out, int err);
int fx_memory_file(void);
char *fx_read_memory_file(int fd);
/* The exit status; frees command. */
int fx_run_program(Words *command, Words *lines, char **complaint);

/* Keys, as the blobs of RFC 4253. */
Text fx_key_type(Text blob);
Buffer fx_key_of_line(const char *); /* from "TYPE BASE64 ..."; empty if it is not that */

typedef struct {
	enum { FX_NO_KEY, FX_PUBLIC_KEY, FX_PLAIN_KEY, FX_LOCKED_KEY, FX_FOREIGN_KEY } kind;
	Text type;
	Buffer blob; /* empty for a PEM key without its .pub */
} Identity;

Identity fx_read_identity(const char *path);

/* Host keys. */
typedef enum { FX_HOST_KNOWN, FX_HOST_UNKNOWN, FX_HOST_CHANGED, FX_HOST_REVOKED } HostVerdict;

void fx_read_known_keys(Host *);
char *fx_host_key_algorithms(Host *); /* those of the known keys first */
HostVerdict fx_judge_host_key(const Host *, Text blob);
[[noreturn]] void fx_refuse_host(Host *, HostVerdict);
[[noreturn]] void fx_refuse_login(Host *, const char *detail);

/* Each gives a channel, which a passing fault leaves broken. NULL: libssh2 lacks what is needed. */
Channel *fx_libssh2_channel(Host *);
Channel *fx_openssh_channel(Host *);

#endif
