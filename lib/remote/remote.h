/*
 * Files on SFTP servers, named as sftp://[USER@]HOST[:PORT]/PATH. A server is connected to on first
 * use, and again whenever the connection has gone. A bad URL, host key or login is fatal; other
 * trouble is returned, once the retries have run out. For one thread only.
 */
#ifndef FX_REMOTE_H
#define FX_REMOTE_H

#include <time.h>

#include "stream/stream.h"

typedef struct Server Server;

typedef struct {
	Server *server;
	char *path; /* the server's own bytes: absolute, or else within the home folder */
} Place;

bool fx_is_url(const char *);
Place fx_parse_url(const char *); /* undoes %XX; free the path */
char *fx_url(Place);              /* valid UTF-8, which fx_parse_url takes back; free it */
void fx_append_url_part(Buffer *, Text name); /* with % and what is not UTF-8 as %XX */

/* From FX_SSH_TIMEOUT and FX_SSH_RETRIES, until changed. */
typedef struct {
	uint64_t timeout; /* seconds of silence after which a connection is taken for dead */
	uint64_t retries;
} Patience;

Patience *fx_remote_patience(void);

typedef enum {
	FX_REMOTE_OK,
	FX_REMOTE_ABSENT,
	FX_REMOTE_REFUSED,
	FX_REMOTE_UNREACHABLE,
} RemoteResult;

const char *fx_remote_problem(void); /* "URL: cause", for the latest result that was not OK */

/* A symbolic link is described as what it points to. */
typedef struct {
	Place place;
	enum { FX_REMOTE_NOTHING, FX_REMOTE_FILE, FX_REMOTE_FOLDER, FX_REMOTE_SPECIAL } kind;
	uint64_t size;
	time_t modified; /* or -1 */
	mode_t mode;     /* the permissions */
} RemoteFile;

/* Fills in each file from its place, in one round trip. ABSENT if any is FX_REMOTE_NOTHING. */
RemoteResult fx_remote_stat(RemoteFile *, size_t count);

typedef struct {
	RemoteFile *files;
	size_t count, cap;
} RemoteListing;

/*
 * Appends what a folder holds, hidden files too, in no order; and what each subfolder holds for
 * whose name `descend`, unless NULL, is true. Links to folders are not entered.
 */
RemoteResult fx_remote_list(RemoteListing *, Place folder, bool (*descend)(const char *name));
void fx_free_remote_listing(RemoteListing *);

/*
 * SFTP has no locks, so these keep out only this user's other runs on this machine. Lock a source,
 * then stat it. False if another run holds it. A lock lasts at most as long as the process.
 */
bool fx_remote_lock(Place);
void fx_remote_unlock(Place);

/* A setting for a child's environment, which lets the child lock the same file. Free it. */
char *fx_share_remote_lock(Place);

/*
 * Moves files of one server into a folder on it, which is created; or with NULL, removes them. A
 * clashing name is numbered. One whose size or time has changed stays, and the result is REFUSED.
 * One that has gone is no failure, since mailbox servers hide what has been read.
 */
RemoteResult fx_remote_put_away(const RemoteFile *, size_t count, const Place *folder);

#endif
