/*
 * A server's replies, to a listing, a download, an upload or a move. The input is a byte that
 * chooses, and then either the raw bytes of the channel or, so that the ids are right, a length
 * byte, a type and a body for each request. This file stands in for both channels: nothing is
 * connected to.
 */
#include "harness.h"
#include "remote/server.h"
#include "remote/transfer.h"

typedef struct {
	Channel channel;
	Buffer requests, replies;
	size_t answered, given;
} Scripted;

static Text script;
static bool raw;
static Server *server;

static size_t
take_requests(Channel *channel, Text bytes)
{
	fx_append(&((Scripted *)channel)->requests, bytes);
	return bytes.len;
}

static Text
take_script(size_t len)
{
	Text taken = fx_slice(script, 0, fx_min(len, script.len));

	script = fx_slice(script, taken.len, script.len);
	return taken;
}

static void
answer_request(Scripted *scripted)
{
	Text all = fx_contents(&scripted->requests);
	Wire wire = { .rest = fx_slice(all, scripted->answered, all.len) };
	Text request = fx_take_string(&wire);
	size_t len = fuzz_byte(&script);
	char type = (char)fuzz_byte(&script);
	Text body = take_script(len);

	FUZZ_CHECK(!wire.overrun); /* else the client waits for a reply to nothing */
	scripted->answered = all.len - wire.rest.len;
	fx_put_u32(&scripted->replies, (uint32_t)(5 + body.len));
	fx_append_byte(&scripted->replies, type);
	fx_append(&scripted->replies, fx_slice(request, 1, 5));
	fx_append(&scripted->replies, body);
}

static size_t
give_replies(Channel *channel, char *to, size_t room)
{
	Scripted *scripted = (Scripted *)channel;
	size_t len = fx_min(scripted->replies.len - scripted->given, room);

	if (len > 0)
		memcpy(to, scripted->replies.ptr + scripted->given, len);
	scripted->given += len;
	return len;
}

/* A length of 255 cuts the connection. */
static void
await_replies(Channel *channel, bool sending)
{
	FUZZ_CHECK(!sending);
	if (script.len == 0 || (!raw && *script.ptr == '\xFF' && take_script(1).len > 0))
		fx_channel_break(channel, "cut");
	else if (raw)
		fx_append(&((Scripted *)channel)->replies, take_script(7));
	else
		answer_request((Scripted *)channel);
}

static void
hang_up(Channel *)
{
}

Channel *
fx_libssh2_channel(Host *)
{
	Scripted *scripted = fx_alloc(1, sizeof *scripted);

	scripted->channel = (Channel){ take_requests, give_replies, await_replies, hang_up, "" };
	return &scripted->channel;
}

Channel *
fx_openssh_channel(Host *host)
{
	return fx_libssh2_channel(host);
}

void
fx_read_known_keys(Host *)
{
}

uint64_t
fx_run_token(void)
{
	return 1;
}

static bool
always(const char *name)
{
	return name;
}

static void
list(void)
{
	RemoteListing listing = {};

	fx_remote_list(&listing, (Place){ server, "/in" }, always);
	for (size_t i = 0; i < listing.count; i++) {
		Text path = fx_text(listing.files[i].place.path),
		     url = fx_text(fx_url(listing.files[i].place));

		FUZZ_CHECK(fx_starts(path, FX_TEXT("/in/")) && !strstr(path.ptr, "/../") &&
		           !fx_ends(path, FX_TEXT("/..")));
		FUZZ_CHECK(fx_valid_utf8(url) == url.len);
	}
}

static void
download(RemoteFile *files, size_t count)
{
	if (fx_remote_stat(files, count) != FX_REMOTE_OK)
		return;

	Downloads *downloads = fx_downloads_begin(files, count);
	for (size_t i = 0; i < count; i++) {
		Source *source = fx_download(downloads, i);
		uint64_t size = 0;
		char block[100];

		for (size_t len; (len = source->read(source, block, sizeof block)) > 0;)
			size += len;
		FUZZ_CHECK(size == files[i].size);
	}
	fx_downloads_end(downloads);
}

static void
fill([[maybe_unused]] void *context, [[maybe_unused]] size_t index, Sink *sink,
    [[maybe_unused]] const bool *futile)
{
	sink->write(sink, FX_TEXT("abc"));
}

static void
upload(void *count)
{
	Upload uploads[] = { { .place = { server, "/in/a" } }, { .place = { server, "/in/A" } } };

	fx_upload(uploads, *(size_t *)count, (UploadPlan){ fill, .durable = true });
}

static void
body(Text input)
{
	uint8_t choice = fuzz_byte(&input);

	script = input;
	raw = choice & 4;
	server = fx_alloc(1, sizeof *server);
	server->host.label = "sftp://fuzz";
	fx_remote_patience()->retries = 1; /* the first does not wait */

	RemoteFile files[] = { { { server, "/in/a" }, .size = 3, .modified = 1 },
		{ { server, "b" }, .size = 3, .modified = 1 } };
	if (choice % 4 == 0)
		list();
	else if (choice % 4 == 1)
		download(files, FX_COUNT(files));
	else if (choice % 4 == 3)
		fx_remote_put_away(
		    files, FX_COUNT(files), choice & 8 ? nullptr : &(Place){ server, "/done" });
	else if (!fuzz_try(upload, &(size_t){ 2 })) {
		/* A failed upload is tidied at exit, so one of no files must take its place. */
		*server = (Server){ .host = server->host };
		upload(&(size_t){});
	}
}

FUZZ_TARGET(body)
