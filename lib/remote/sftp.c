/* Moves packets both ways at once, and matches each reply to its request. */
#include <stdlib.h>

#include "remote/sftp.h"
#include "stream/io.h"

enum {
	PACKET_INIT = 1,
	PACKET_VERSION = 2,
	PROTOCOL_VERSION = 3,
	LENGTH_BYTES = 4,
	LONGEST_PACKET = 1 << 20,
	BACKLOG = FX_BLOCK, /* unsent bytes at which a request waits */
};

static void
settle(Sftp *sftp, struct Awaited *slot)
{
	if (slot->answer)
		slot->answer->pending--;
	*slot = (struct Awaited){};
	sftp->nawaited--;
}

static void
mark_lost(Answer *answer)
{
	if (answer && answer->status == SFTP_OK)
		answer->status = SFTP_LOST;
}

void
fx_sftp_end(Sftp *sftp)
{
	if (!sftp->channel)
		return;
	memcpy(sftp->fault, sftp->channel->fault, sizeof sftp->fault);
	sftp->channel->close(sftp->channel);
	sftp->channel = nullptr;
	for (struct Awaited *slot = sftp->awaited; sftp->nawaited > 0; slot++)
		if (slot->reply) {
			mark_lost(slot->answer);
			settle(sftp, slot);
		}
	free(sftp->out.ptr);
	free(sftp->in.ptr);
	sftp->out = sftp->in = (Buffer){};
	sftp->sent = 0;
}

static bool
take_version(Sftp *sftp, uint32_t version, Wire extensions)
{
	if (version != PROTOCOL_VERSION)
		fx_channel_break(
		    sftp->channel, "the server speaks SFTP version %u, not 3", version);
	while (extensions.rest.len > 0 && !extensions.overrun) {
		Text name = fx_take_string(&extensions);

		if (!fx_equal(fx_take_string(&extensions), FX_TEXT("1")))
			continue;
		sftp->can_replace |= fx_equal(name, FX_TEXT("posix-rename@openssh.com"));
		sftp->can_sync |= fx_equal(name, FX_TEXT("fsync@openssh.com"));
	}
	sftp->greeted = true;
	return !extensions.overrun;
}

static bool
take_packet(Sftp *sftp, Wire packet)
{
	uint8_t type = (uint8_t)fx_take_number(&packet, 1);
	uint32_t id = fx_take_u32(&packet);
	struct Awaited *slot = &sftp->awaited[id % FX_SFTP_IN_FLIGHT];

	if (!sftp->greeted)
		return type == PACKET_VERSION && take_version(sftp, id, packet);
	if (!slot->reply || slot->id != id)
		return false;
	if (slot->answer && !fx_sftp_decode(slot->answer, slot->reply, type, packet))
		return false;
	settle(sftp, slot);
	return true;
}

static void
take_packets(Sftp *sftp)
{
	Text rest = fx_contents(&sftp->in);

	for (;;) {
		Wire wire = { .rest = rest };
		uint32_t len = fx_take_u32(&wire);
		Text packet = fx_take_bytes(&wire, len);

		if (wire.overrun && len <= LONGEST_PACKET)
			break;
		if (wire.overrun || !take_packet(sftp, (Wire){ .rest = packet })) {
			fx_channel_break(sftp->channel, "%s",
			    sftp->greeted
			        ? "the server sent a malformed reply"
			        : "the server's greeting is not SFTP; its login scripts must print nothing");
			return;
		}
		rest = wire.rest;
	}
	memmove(sftp->in.ptr, rest.ptr, rest.len);
	sftp->in.len = rest.len;
}

static size_t
unsent(const Sftp *sftp)
{
	return sftp->out.len - sftp->sent;
}

static size_t
send_some(Sftp *sftp)
{
	Buffer *out = &sftp->out;
	size_t len = unsent(sftp);

	if (len > 0)
		len = sftp->channel->send(sftp->channel, (Text){ out->ptr + sftp->sent, len });
	sftp->sent += len;
	if (len > 0 && sftp->sent >= unsent(sftp)) {
		memmove(out->ptr, out->ptr + sftp->sent, unsent(sftp));
		out->len -= sftp->sent;
		sftp->sent = 0;
	}
	return len;
}

/* Sends and receives what it can, or else waits until it can. */
static void
exchange(Sftp *sftp)
{
	Channel *channel = sftp->channel;
	size_t sent = send_some(sftp);
	size_t got = channel->receive(channel, fx_reserve(&sftp->in, FX_BLOCK), FX_BLOCK);

	sftp->in.len += got;
	if (got > 0)
		take_packets(sftp);
	else if (sent == 0 && !fx_channel_broken(channel))
		channel->wait(channel, unsent(sftp) > 0);
	if (fx_channel_broken(channel))
		fx_sftp_end(sftp);
}

static void
start_packet(Sftp *sftp, uint8_t type, uint32_t id)
{
	sftp->request_start = sftp->out.len;
	fx_put_u32(&sftp->out, 0);
	fx_append_byte(&sftp->out, (char)type);
	fx_put_u32(&sftp->out, id);
}

Buffer *
fx_sftp_start_request(Sftp *sftp, Answer *answer, SftpRequest type, uint8_t reply)
{
	uint32_t id = sftp->next_id++;
	struct Awaited *slot = &sftp->awaited[id % FX_SFTP_IN_FLIGHT];

	while (slot->reply)
		exchange(sftp);
	if (!sftp->channel) {
		mark_lost(answer);
		return nullptr;
	}
	if (answer) {
		answer->pending++;
		answer->session = sftp->session;
	}
	*slot = (struct Awaited){ answer, id, reply };
	sftp->nawaited++;
	start_packet(sftp, (uint8_t)type, id);
	return &sftp->out;
}

void
fx_sftp_finish_request(Sftp *sftp)
{
	uint32_t len = htobe32((uint32_t)(sftp->out.len - sftp->request_start - LENGTH_BYTES));

	memcpy(sftp->out.ptr + sftp->request_start, &len, sizeof len);
	while (unsent(sftp) >= BACKLOG)
		exchange(sftp);
}

void
fx_sftp_begin(Sftp *sftp, Channel *channel)
{
	sftp->channel = channel;
	sftp->session++;
	sftp->greeted = sftp->can_replace = sftp->can_sync = false;
	start_packet(sftp, PACKET_INIT, PROTOCOL_VERSION);
	fx_sftp_finish_request(sftp);
	if (fx_channel_broken(channel))
		fx_sftp_end(sftp);
	while (sftp->channel && !sftp->greeted)
		exchange(sftp);
}

SftpStatus
fx_sftp_await(Sftp *sftp, const Answer *answer)
{
	while (answer->pending > 0)
		exchange(sftp);
	return answer->status;
}

void
fx_sftp_await_all(Sftp *sftp)
{
	while (sftp->nawaited > 0)
		exchange(sftp);
}

SftpStatus
fx_sftp_ask(Sftp *sftp, Answer *answer, SftpRequest type, const char *path)
{
	fx_clear_answer(answer);
	fx_sftp_on_path(sftp, answer, type, path);
	return fx_sftp_await(sftp, answer);
}

void
fx_clear_answer(Answer *answer)
{
	free(answer->bytes);
	*answer = (Answer){};
}

void
fx_free_answers(Answer *answers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(answers[i].bytes);
	free(answers);
}
