#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>

#include "remote/channel.h"
#include "remote/remote.h"

void
fx_channel_break(Channel *channel, const char *fmt, ...)
{
	va_list args;

	if (fx_channel_broken(channel))
		return;
	va_start(args, fmt);
	vsnprintf(channel->fault, sizeof channel->fault, fmt, args);
	va_end(args);
}

void
fx_channel_time_out(Channel *channel)
{
	uint64_t seconds = fx_remote_patience()->timeout;

	fx_channel_break(channel, "timed out: no answer for %" PRIu64 " second%s (FX_SSH_TIMEOUT)",
	    seconds, fx_plural(seconds));
}

int
fx_channel_timeout_ms(void)
{
	uint64_t seconds = fx_remote_patience()->timeout;

	return seconds == 0 || seconds > INT_MAX / 1000 ? INT_MAX : (int)seconds * 1000;
}

bool
fx_channel_await_since(Channel *channel, int fd, short events, double since)
{
	struct pollfd watched = { fd, events, 0 };
	int ready;

	do {
		double left_ms = fx_channel_timeout_ms() - (fx_seconds() - since) * 1000;

		ready = left_ms > 0 ? poll(&watched, 1, (int)left_ms) : 0;
	} while (ready < 0 && errno == EINTR);
	if (ready < 0)
		fx_die_errno("poll");
	if (ready == 0)
		fx_channel_time_out(channel);
	return ready > 0;
}

bool
fx_channel_await(Channel *channel, int fd, short events)
{
	return fx_channel_await_since(channel, fd, events, fx_seconds());
}
