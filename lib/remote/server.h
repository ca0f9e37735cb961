/* A server and its connection: what the files that work on remote files share. */
#ifndef FX_SERVER_H
#define FX_SERVER_H

#include "remote/host.h"
#include "remote/remote.h"
#include "remote/sftp.h"

struct Server {
	Host host;
	Sftp sftp;
	Server *next;
};

/* The one for the same label if there is one, else a new one. Either way it takes the strings. */
Server *fx_server(Host);
uint64_t fx_server_identity(Server *); /* the same for every alias of one account */

/* The connection, made if there is none. If that fails, each request is answered SFTP_LOST. */
Sftp *fx_connect(Server *);

/*
 * Whether to try again, having said so and waited. Work is done in this loop, and keeps what it has
 * achieved from one turn to the next:
 *
 *	do result = attempt(fx_connect(server));
 *	while (fx_retry(result, &retries));
 */
bool fx_retry(RemoteResult, uint64_t *retries);

/* These set fx_remote_problem, and return the result that goes with it. `doing` may be NULL. */
RemoteResult fx_answer_problem(Place, const Answer *, const char *doing);
RemoteResult fx_refused(Place, const char *fmt, ...) FX_PRINTF(2);

RemoteFile fx_remote_file(Place, Attributes);
char *fx_remote_parent(const char *path);
char *fx_remote_real_path(Sftp *, const char *path); /* as it is, if the server will not say */
RemoteResult fx_remote_check_outside(Place file, Place folder); /* as fx_check_outside does */
RemoteResult fx_remote_make_folders(Place);
/* The first, and those straight after it. */
size_t fx_count_on_one_server(const RemoteFile *, size_t count);

/* Whether a file is as it was, as far as the server tells. */
bool fx_remote_unchanged(const RemoteFile *, Attributes now);

/* A number that no other running process has, anywhere, and that a later run here is likely to. */
uint64_t fx_run_token(void);

#endif
