/* Running OpenSSH's programs. */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "remote/host.h"
#include "stream/stream.h"

void
fx_add_word(Words *words, char *word)
{
	words->at = fx_grow(words->at, &words->cap, words->count + 2, sizeof *words->at);
	words->at[words->count++] = word;
	words->at[words->count] = nullptr;
}

void
fx_free_words(Words *words)
{
	for (size_t i = 0; i < words->count; i++)
		free(words->at[i]);
	free(words->at);
	*words = (Words){};
}

Words
fx_ssh_command(const Host *host)
{
	const char *config = getenv("FX_SSH_CONFIG");
	Words command = {};

	fx_add_word(&command, fx_format("ssh"));
	fx_add_word(&command, fx_format("-T"));
	if (config && *config)
		fx_add_word(&command, fx_format("-F%s", config));
	if (host->user)
		fx_add_word(&command, fx_format("-l%s", host->user));
	if (host->port)
		fx_add_word(&command, fx_format("-p%s", host->port));
	return command;
}

pid_t
fx_spawn(const Words *command, char *const *environment, int in, int out, int err)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	struct sigaction on_child;
	sigset_t none;
	pid_t pid;

	if (sigaction(SIGCHLD, nullptr, &on_child) == 0 && on_child.sa_handler == SIG_IGN)
		signal(SIGCHLD, SIG_DFL); /* else there is no exit status to wait for */
	sigemptyset(&none);
	if ((errno = posix_spawn_file_actions_init(&actions)) ||
	    (errno = posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO)) ||
	    (errno = posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO)) ||
	    (errno = posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO)) ||
	    (errno = posix_spawnattr_init(&attributes)) ||
	    (errno = posix_spawnattr_setsigmask(&attributes, &none)) ||
	    (errno = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK)) ||
	    (errno = posix_spawnp(
	         &pid, *command->at, &actions, &attributes, command->at, environment)))
		fx_die_errno("SFTP needs to run OpenSSH's %s", *command->at);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return pid;
}

int
fx_memory_file(void)
{
	int fd = memfd_create("fx", MFD_CLOEXEC);

	if (fd < 0)
		fx_die_errno("memfd_create");
	return fd;
}

/* Without the last line's end. */
char *
fx_read_memory_file(int fd)
{
	Buffer text = {};

	for (size_t got;
	    (got = fx_scratch_read(fd, fx_reserve(&text, BUFSIZ), BUFSIZ, (off_t)text.len));)
		text.len += got;
	while (text.len > 0 && (text.ptr[text.len - 1] == '\n' || text.ptr[text.len - 1] == '\r'))
		text.len--;
	text.ptr[text.len] = '\0';
	return text.ptr;
}

int
fx_run_program(Words *command, Words *lines, char **complaint)
{
	int in = fx_memory_file(), out = fx_memory_file(), err = fx_memory_file(), status;
	pid_t pid = fx_spawn(command, environ, in, out, err);

	while (waitpid(pid, &status, 0) < 0)
		if (errno != EINTR)
			fx_die_errno("%s", *command->at);

	char *text = fx_read_memory_file(out), *rest = text;
	for (char *line; (line = strsep(&rest, "\n"));)
		fx_add_word(lines, fx_string(fx_text(line)));
	*complaint = fx_read_memory_file(err);
	free(text);
	close(in);
	close(out);
	close(err);
	fx_free_words(command);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}
