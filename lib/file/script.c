#include "file/script.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void
spell_variable(Buffer *name, Text column)
{
	name->len = 0;
	fx_append(name, FX_TEXT("fx_"));
	for (size_t i = 0; i < column.len; i++)
		if (!fx_continues(column.ptr[i]))
			fx_append_byte(name, isalnum((uint8_t)column.ptr[i]) ? column.ptr[i] : '_');
}

Script
fx_script(const char *text, const char *name, Header columns)
{
	Script script = { text, name, .columns = columns };
	Buffer variable = {};

	for (size_t col = 0; col < columns.ncols; col++) {
		spell_variable(&variable, columns.names[col]);

		size_t other = fx_exact_column(script.variables, fx_contents(&variable));
		if (other != FX_NONE)
			fx_usage("columns %s and %s would both be $%s; rename one with fxmap -r",
			    fx_show(columns.names[other]), fx_show(columns.names[col]),
			    script.variables.names[other].ptr);
		fx_add_column(&script.variables, fx_contents(&variable));
	}
	free(variable.ptr);
	return script;
}

/* What is inherited comes first, since of two settings of one name bash takes the last. */
static char **
make_environment(const Script *script, const Text *values, const char *setting, Arena *arena)
{
	size_t ncols = script->columns.ncols, count = 0;

	while (environ[count])
		count++;

	char **all = fx_arena_alloc(arena, (count + ncols + 2) * sizeof *all);
	memcpy(all, environ, count * sizeof *all);
	for (size_t col = 0; col < ncols; col++) {
		Text name = script->variables.names[col];
		char *to = all[count++] = fx_arena_bytes(arena, name.len + values[col].len + 2);

		to = mempcpy(to, name.ptr, name.len);
		*to++ = '=';
		*(char *)mempcpy(to, values[col].ptr, values[col].len) = '\0';
	}
	all[count] = (char *)setting;
	return all;
}

/* Returns 0, or the cause of failure. The signals that fx ignores get their usual effect back. */
static int
start_bash(const Script *script, char **environment, pid_t *pid)
{
	char *args[] = { "bash", "--norc", "-e", "-o", "pipefail", "-c", "--", (char *)script->text,
		(char *)script->name, nullptr };
	posix_spawnattr_t attributes;
	sigset_t ignored;

	sigemptyset(&ignored);
	sigaddset(&ignored, SIGPIPE);
	sigaddset(&ignored, SIGXFSZ);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &ignored);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

	int error = posix_spawnp(pid, *args, nullptr, &attributes, args, environment);
	posix_spawnattr_destroy(&attributes);
	return error;
}

int
fx_run_script(const Script *script, const Text *values, const char *setting, const char *label)
{
	Arena arena = {};
	pid_t pid;
	int status;

	for (size_t col = 0; col < script->columns.ncols; col++)
		if (memchr(values[col].ptr, '\0', values[col].len)) {
			fx_notice("%s: %s holds a NUL, which the environment cannot", label,
			    script->columns.names[col].ptr);
			return FX_NOT_RUN;
		}

	int error = start_bash(script, make_environment(script, values, setting, &arena), &pid);
	fx_arena_free(&arena);
	if (error == E2BIG) {
		fx_notice(
		    "%s: it is too long for the environment; drop columns with fxmap -x", label);
		return FX_NOT_RUN;
	}
	if ((errno = error) || waitpid(pid, &status, 0) < 0)
		fx_die_errno("cannot run bash");
	return status;
}
