/* The channel for what libssh2 cannot do: the standard input and output of `ssh -s HOST sftp`. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "file/settle.h"
#include "remote/host.h"
#include "stream/stream.h"

typedef struct {
	Channel channel;
	Host *host;
	pid_t pid;
	int socket;
	int messages; /* ssh's standard error */
	int askpass;  /* or -1 */
	bool prompting, answered;
} Child;

/* Options here outrank the config. */
static const char *const fixed_options[] = { "StrictHostKeyChecking=yes", "UpdateHostKeys=no",
	"NoHostAuthenticationForLocalhost=no", "LogLevel=INFO", "ClearAllForwardings=yes",
	"ForwardAgent=no", "ForwardX11=no", "PermitLocalCommand=no", "RemoteCommand=none",
	"ControlMaster=no", "ConnectionAttempts=1", "NumberOfPasswordPrompts=1" };

/*
 * ssh runs this with its prompt. Only the host that was named gets the password, and no jump host.
 */
static const char askpass_script[] =
    "#!/bin/sh\n"
    "case $1 in\n"
    "\"$FX_SSH_ACCOUNT's password\"* | \"($FX_SSH_ACCOUNT) \"*assword*) exec printenv FX_SSH_PASSWORD ;;\n"
    "'Enter passphrase'*) exec printenv FX_SSH_PASSPHRASE ;;\n"
    "esac\n"
    "exit 1\n";

static const char *
last_line(const char *text)
{
	const char *end = strrchr(text, '\n');

	return end ? end + 1 : text;
}

/* What no retry would mend is fatal. */
static void
refuse_if_lasting(Host *host, const char *said)
{
	if (strstr(said, "REVOKED HOST KEY") || strstr(said, "revoked by file"))
		fx_refuse_host(host, FX_HOST_REVOKED);
	if (strstr(said, "IDENTIFICATION HAS CHANGED"))
		fx_refuse_host(host, FX_HOST_CHANGED);
	if (strstr(said, "Host key verification failed"))
		fx_refuse_host(host, FX_HOST_UNKNOWN);
	if (strstr(said, "Unable to negotiate"))
		fx_die("%s: the server shares no modern algorithm with us: %s", host->label,
		    last_line(said));
	if (strstr(said, "Permission denied (") || strstr(said, "Too many authentication failures"))
		fx_refuse_login(host, last_line(said));
}

static bool
is_running(Child *child)
{
	if (child->pid > 0 && waitpid(child->pid, nullptr, WNOHANG) != 0)
		child->pid = 0;
	return child->pid > 0;
}

static void
stop(Child *child, int signal_number)
{
	if (!is_running(child))
		return;
	kill(child->pid, signal_number);
	while (waitpid(child->pid, nullptr, 0) < 0 && errno == EINTR)
		continue;
}

/* ssh may close its output before it says why, so it is given time to; but it may also linger. */
static void
report_end(Child *child)
{
	double until = fx_seconds() + fx_channel_timeout_ms() / 1000.0;

	shutdown(child->socket, SHUT_RDWR);
	while (is_running(child) && fx_seconds() < until)
		fx_sleep(0.005);

	char *said = fx_read_memory_file(child->messages);
	if (!child->answered)
		refuse_if_lasting(child->host, said);
	fx_channel_break(&child->channel, "the connection was lost: %s",
	    *said ? last_line(said) : "the server closed it");
	free(said);
}

static size_t
child_send(Channel *channel, Text bytes)
{
	ssize_t sent =
	    send(((Child *)channel)->socket, bytes.ptr, bytes.len, MSG_DONTWAIT | MSG_NOSIGNAL);

	return sent < 0 ? 0 : (size_t)sent; /* if ssh has gone, receiving will tell */
}

static size_t
child_receive(Channel *channel, char *to, size_t room)
{
	Child *child = (Child *)channel;
	ssize_t got = recv(child->socket, to, room, MSG_DONTWAIT);

	if (got > 0) {
		child->answered = true;
		return (size_t)got;
	}
	if (got == 0 || (errno != EAGAIN && errno != EINTR))
		report_end(child);
	return 0;
}

/* While a person may be typing, ssh's own ConnectTimeout stands in for ours. */
static void
child_wait(Channel *channel, bool sending)
{
	Child *child = (Child *)channel;
	struct pollfd watched = { child->socket, sending ? POLLIN | POLLOUT : POLLIN, 0 };

	if (child->prompting && !child->answered)
		poll(&watched, 1, -1);
	else
		fx_channel_await(channel, watched.fd, watched.events);
}

static void
child_close(Channel *channel)
{
	Child *child = (Child *)channel;

	stop(child, fx_channel_broken(channel) ? SIGKILL : SIGHUP);
	close(child->socket);
	close(child->messages);
	if (child->askpass >= 0)
		close(child->askpass);
	free(child);
}

static void
add_list(Words *command, const char *option, char *algorithms)
{
	fx_add_word(command, fx_format("-o%s=%s", option, algorithms));
	free(algorithms);
}

static Words
make_command(const Child *child)
{
	static const char *const lists[] = { "kexalgorithms", "ciphers", "macs",
		"pubkeyacceptedalgorithms" };
	Host *host = child->host;
	Words command = fx_ssh_command(host);

	for (size_t i = 0; i < FX_COUNT(fixed_options); i++)
		fx_add_word(&command, fx_format("-o%s", fixed_options[i]));
	for (size_t i = 0; i < FX_COUNT(lists); i++)
		add_list(&command, lists[i], fx_algorithms(host, lists[i]));
	add_list(&command, "hostkeyalgorithms", fx_host_key_algorithms(host));
	fx_add_word(&command,
	    fx_format("-oBatchMode=%s", child->prompting || child->askpass >= 0 ? "no" : "yes"));
	if (child->prompting)
		fx_add_word(
		    &command, fx_format("-oConnectTimeout=%d", fx_channel_timeout_ms() / 1000));
	fx_add_word(&command, fx_format("-s"));
	fx_add_word(&command, fx_format("%s", host->name));
	fx_add_word(&command, fx_format("sftp"));
	return command;
}

/* The script has no name of its own, so ssh finds it among our descriptors. */
static Words
make_environment(const Child *child)
{
	Host *host = child->host;
	const char *alias = fx_setting(host, "hostkeyalias");
	Words environment = {};

	if (child->askpass >= 0) {
		fx_add_word(&environment,
		    fx_format("SSH_ASKPASS=/proc/%d/fd/%d", getpid(), child->askpass));
		fx_add_word(&environment, fx_format("SSH_ASKPASS_REQUIRE=force"));
		fx_add_word(
		    &environment, fx_format("FX_SSH_ACCOUNT=%s@%s", fx_setting(host, "user"),
		                      alias ? alias : fx_setting(host, "hostname")));
	}
	for (char **variable = environ; *variable; variable++)
		if (child->askpass < 0 || !fx_starts(fx_text(*variable), FX_TEXT("SSH_ASKPASS")))
			fx_add_word(&environment, fx_format("%s", *variable));
	return environment;
}

Channel *
fx_openssh_channel(Host *host)
{
	Child *child = fx_alloc(1, sizeof *child);
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		fx_die_errno("socketpair");
	*child = (Child){ { child_send, child_receive, child_wait, child_close, "" }, host,
		.socket = ends[0], .messages = fx_memory_file(), .askpass = -1 };
	if (getenv("FX_SSH_PASSWORD") || getenv("FX_SSH_PASSPHRASE")) {
		child->askpass = fx_memory_file();
		fx_scratch_write(child->askpass, fx_text(askpass_script));
	} else {
		child->prompting = fx_may_prompt(host);
	}

	Words command = make_command(child), environment = make_environment(child);
	child->pid = fx_spawn(&command, environment.at, ends[1], ends[1], child->messages);
	close(ends[1]);
	fx_free_words(&command);
	fx_free_words(&environment);
	return &child->channel;
}
