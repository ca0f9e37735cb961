/*
 * A client for version 3 of SFTP (draft-ietf-secsh-filexfer-02). A request is only queued, and
 * names the Answer that its reply is to fill, so any number travel together until one is awaited. A
 * server must carry out the requests for one file in order, but may reply in any.
 */
#ifndef FX_SFTP_H
#define FX_SFTP_H

#include "remote/channel.h"
#include "remote/wire.h"

enum {
	FX_SFTP_CHUNK = 32768,    /* the most data in one request that every server takes */
	FX_SFTP_IN_FLIGHT = 1024, /* requests */
	FX_SFTP_OPEN_FILES = 64,  /* at once */
};

typedef enum {
	SFTP_OPEN = 3,
	SFTP_CLOSE,
	SFTP_READ,
	SFTP_WRITE,
	SFTP_LSTAT,
	SFTP_FSTAT,
	SFTP_FSETSTAT = 10,
	SFTP_OPENDIR,
	SFTP_READDIR,
	SFTP_REMOVE,
	SFTP_MKDIR,
	SFTP_REALPATH = 16,
	SFTP_STAT,
	SFTP_RENAME,
	SFTP_EXTENDED = 200,
} SftpRequest;

typedef enum {
	SFTP_OK,
	SFTP_END,
	SFTP_ABSENT,
	SFTP_DENIED,
	SFTP_FAILED,
	SFTP_LOST, /* ours: the connection went before the reply came */
} SftpStatus;

typedef struct {
	bool has_size, has_mode, has_time;
	uint64_t size;
	uint32_t mode; /* with the type, as in st_mode */
	uint32_t modified;
} Attributes;

/*
 * Start with {}, and keep it in place until it is no longer pending. Several requests may share
 * one, and it then keeps the first failure. The Answer to an open is the handle.
 */
typedef struct {
	unsigned pending;
	SftpStatus status;
	uint64_t session;
	Attributes attributes;
	char *bytes; /* a handle, data, a list of names, or the words of a failure */
	size_t len;
} Answer;

/* Start with {}. Without a sound channel, every request is answered SFTP_LOST. */
typedef struct {
	Channel *channel;
	uint64_t session; /* counts the channels, since a handle is good on only one */
	char fault[FX_REASON_BYTES];
	bool greeted, can_replace, can_sync;
	Buffer out, in;
	size_t sent, request_start;
	uint32_t next_id;
	size_t nawaited;
	struct Awaited {
		Answer *answer;
		uint32_t id;
		uint8_t reply; /* the type that success has; 0 if the slot is free */
	} awaited[FX_SFTP_IN_FLIGHT];
} Sftp;

void fx_sftp_begin(Sftp *, Channel *); /* takes the channel, and exchanges versions */
void fx_sftp_end(Sftp *);

/* Requests. With a NULL Answer the reply is ignored. The empty path is the home folder. */
void fx_sftp_on_path(Sftp *, Answer *, SftpRequest, const char *path);
void fx_sftp_on_handle(Sftp *, Answer *, SftpRequest, const Answer *handle);
void fx_sftp_open(Sftp *, Answer *, const char *path);
void fx_sftp_create(Sftp *, Answer *, const char *path, uint32_t mode);
void fx_sftp_read(Sftp *, Answer *, const Answer *handle, uint64_t offset, size_t len);
void fx_sftp_write(Sftp *, Answer *, const Answer *handle, uint64_t offset, Text);
void fx_sftp_chmod(Sftp *, Answer *, const Answer *handle, uint32_t mode);
void fx_sftp_rename(Sftp *, Answer *, const char *from, const char *to);
void fx_sftp_replace(Sftp *, Answer *, const char *from, const char *to); /* if can_replace */
void fx_sftp_sync(Sftp *, Answer *, const Answer *handle);                /* if can_sync */

/* Closes what an open yields, if it succeeds and this has not been done already. */
void fx_sftp_close(Sftp *, Answer *, Answer *handle);

SftpStatus fx_sftp_await(Sftp *, const Answer *);
void fx_sftp_await_all(Sftp *);
SftpStatus fx_sftp_ask(Sftp *, Answer *, SftpRequest, const char *path); /* clears, asks, awaits */
const char *fx_sftp_cause(const Sftp *, const Answer *);                 /* of its failure */
void fx_clear_answer(Answer *);
void fx_free_answers(Answer *, size_t count);

/* The names in the Answer to SFTP_READDIR or SFTP_REALPATH, which hold no NUL. */
Wire fx_sftp_names(const Answer *);
bool fx_sftp_next_name(Wire *, Text *name, Attributes *);

/* Between sftp.c, which moves packets, and sftp_packets.c, which knows what is in them. */
Buffer *fx_sftp_start_request(Sftp *, Answer *, SftpRequest, uint8_t reply); /* or NULL, if lost */
void fx_sftp_finish_request(Sftp *);
bool fx_sftp_decode(Answer *, uint8_t wanted, uint8_t type, Wire body); /* false if malformed */

#endif
