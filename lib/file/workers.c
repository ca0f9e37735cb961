/* A job travels over a socket as a Ticket, the length of each value, then the values. */
#include "file/workers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "file/internal.h"

typedef struct Worker {
	pid_t pid;
	int socket;
	bool busy;
} Worker;

typedef struct {
	uint64_t number;
	double arrived;
	size_t nbytes; /* that follow */
} Ticket;

/* False if the other end has gone. */
static bool
receive(int socket, void *to, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t got = read(socket, (char *)to + done, len - done);

		if (got > 0)
			done += (size_t)got;
		else if (got == 0 || errno != EINTR)
			return false;
	}
	return true;
}

static void
unpack_values(const char *packed, Text *values, size_t ncols)
{
	const char *next = packed + ncols * sizeof(size_t);

	for (size_t col = 0; col < ncols; col++) {
		memcpy(&values[col].len, packed + col * sizeof(size_t), sizeof(size_t));
		values[col].ptr = next;
		next += values[col].len + 1;
	}
}

static void
serve(const Workers *all, int socket, size_t ncols)
{
	Text *values = fx_alloc(ncols, sizeof *values);
	Buffer packed = {};

	close(STDIN_FILENO);
	if (open("/dev/null", O_RDONLY) != STDIN_FILENO)
		fx_die_errno("/dev/null");
	for (Ticket ticket; receive(socket, &ticket, sizeof ticket) &&
	                    receive(socket, fx_reserve(&packed, ticket.nbytes), ticket.nbytes);) {
		unpack_values(packed.ptr, values, ncols);

		int outcome = all->work(&(Job){ ticket.number, ticket.arrived, values });
		if (!fx_write_all(socket, (Text){ (char *)&outcome, sizeof outcome }))
			break;
	}
	free(packed.ptr);
	free(values);
}

static void
hire(Workers *all, size_t ncols)
{
	int ends[2];
	pid_t pid;

	signal(SIGCHLD, SIG_DFL); /* if it is ignored, there is no exit status to wait for */
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 || (pid = fork()) < 0)
		fx_die_errno("cannot start a job");
	all->at = fx_grow(all->at, &all->cap, all->count + 1, sizeof *all->at);
	all->at[all->count++] = (Worker){ .pid = pid, .socket = ends[0] };
	if (pid == 0) {
		all->within = true;
		for (size_t i = 0; i < all->count; i++)
			close(all->at[i].socket);
		serve(all, ends[1], ncols);
		exit(0);
	}
	close(ends[1]);
	fx_keep_descriptors_spare(ends[0]);
}

void
fx_give_job(Workers *all, const Batch *batch, size_t row, double arrived)
{
	Buffer packed = {};
	size_t idle = 0, start = sizeof(Ticket) + batch->ncols * sizeof(size_t);

	while (idle < all->count && all->at[idle].busy)
		idle++;
	if (idle == all->count)
		hire(all, batch->ncols);
	fx_reserve(&packed, start);
	packed.len = start;
	for (size_t col = 0; col < batch->ncols; col++) {
		Text value = fx_value(batch, row, col);

		memcpy(
		    packed.ptr + sizeof(Ticket) + col * sizeof(size_t), &value.len, sizeof(size_t));
		fx_append(&packed, value);
		fx_append_byte(&packed, '\0');
	}

	Ticket ticket = { ++all->ngiven, arrived, packed.len - sizeof ticket };
	memcpy(packed.ptr, &ticket, sizeof ticket);
	if (!fx_write_all(all->at[idle].socket, fx_contents(&packed)))
		shutdown(all->at[idle].socket, SHUT_RDWR); /* so its outcome is FX_WORKER_LOST */
	all->at[idle].busy = true;
	all->nbusy++;
	free(packed.ptr);
}

bool
fx_take_outcome(Workers *all, bool wait, int *outcome)
{
	struct pollfd *watched = fx_alloc(all->count, sizeof *watched);
	size_t i = 0;

	for (size_t n = 0; n < all->count; n++)
		watched[n] = (struct pollfd){ all->at[n].busy ? all->at[n].socket : -1, POLLIN, 0 };
	while (all->nbusy > 0 && poll(watched, all->count, wait ? -1 : 0) < 0)
		if (errno != EINTR)
			fx_die_errno("poll");
	while (i < all->count && !watched[i].revents)
		i++;
	free(watched);
	if (i == all->count)
		return false;
	if (!receive(all->at[i].socket, outcome, sizeof *outcome))
		*outcome = FX_WORKER_LOST;
	all->at[i].busy = false;
	all->nbusy--;
	return true;
}

void
fx_dismiss_workers(Workers *all)
{
	for (size_t i = 0; i < all->count; i++)
		close(all->at[i].socket);
	for (size_t i = 0; i < all->count; i++)
		waitpid(all->at[i].pid, nullptr, 0);
	free(all->at);
	*all = (Workers){ .work = all->work };
}
