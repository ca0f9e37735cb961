/* A stream of bytes to and from a server's SFTP subsystem. */
#ifndef FX_CHANNEL_H
#define FX_CHANNEL_H

#include "stream/memory.h"

enum { FX_REASON_BYTES = 256 };

typedef struct Channel Channel;
struct Channel {
	/* These two take or give what they can at once, which may be nothing. */
	size_t (*send)(Channel *, Text);
	size_t (*receive)(Channel *, char *to, size_t room);
	/* Returns when there may be more to receive or, if `sending`, room to send. */
	void (*wait)(Channel *, bool sending);
	void (*close)(Channel *);    /* and free */
	char fault[FX_REASON_BYTES]; /* why it is of no more use, or empty */
};

static inline bool
fx_channel_broken(const Channel *channel)
{
	return channel->fault[0] != '\0';
}

void fx_channel_break(Channel *, const char *fmt, ...) FX_PRINTF(2); /* the first fault stands */
void fx_channel_time_out(Channel *);

/* Waits for poll's `events`. If the timeout passes first, breaks the channel and returns false. */
bool fx_channel_await(Channel *, int fd, short events);
bool fx_channel_await_since(Channel *, int fd, short events, double since); /* as by fx_seconds */
int fx_channel_timeout_ms(void);

#endif
