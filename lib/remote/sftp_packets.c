/* What is in each request and reply. */
#include <stdlib.h>

#include "remote/sftp.h"

enum { REPLY_STATUS = 101, REPLY_HANDLE, REPLY_DATA, REPLY_NAMES, REPLY_ATTRIBUTES };
enum { OPEN_READ = 0x01, OPEN_WRITE = 0x02, OPEN_CREATE = 0x08, OPEN_TRUNCATE = 0x10 };
enum { HAS_SIZE = 0x01, HAS_OWNERS = 0x02, HAS_MODE = 0x04, HAS_TIMES = 0x08 };
enum { LONGEST_HANDLE = 256, LONGEST_CAUSE = 200 };

static const uint32_t has_extensions = 0x80000000;

static uint8_t
reply_to(SftpRequest type)
{
	switch (type) {
	case SFTP_OPEN:
	case SFTP_OPENDIR:
		return REPLY_HANDLE;
	case SFTP_READ:
		return REPLY_DATA;
	case SFTP_READDIR:
	case SFTP_REALPATH:
		return REPLY_NAMES;
	case SFTP_STAT:
	case SFTP_LSTAT:
	case SFTP_FSTAT:
		return REPLY_ATTRIBUTES;
	default:
		return REPLY_STATUS;
	}
}

/* A request is its type, the name of an extension, one or two strings, then numbers, then data. */
typedef struct {
	SftpRequest type;
	const char *extension;
	const Answer *handle;
	const char *path, *new_path;
	size_t nwords;
	uint32_t words[3];
	Text data;
} Request;

static void
submit(Sftp *sftp, Answer *answer, Request request)
{
	if (request.handle && request.handle->session != sftp->session) {
		if (answer && answer->status == SFTP_OK)
			answer->status = SFTP_LOST;
		return;
	}

	Buffer *out = fx_sftp_start_request(sftp, answer, request.type, reply_to(request.type));
	if (!out)
		return;
	if (request.extension)
		fx_put_string(out, fx_text(request.extension));
	if (request.handle)
		fx_put_string(out, (Text){ request.handle->bytes, request.handle->len });
	if (request.path)
		fx_put_string(out, fx_text(*request.path ? request.path : "."));
	if (request.new_path)
		fx_put_string(out, fx_text(request.new_path));
	for (size_t i = 0; i < request.nwords; i++)
		fx_put_u32(out, request.words[i]);
	fx_append(out, request.data);
	fx_sftp_finish_request(sftp);
}

void
fx_sftp_on_path(Sftp *sftp, Answer *answer, SftpRequest type, const char *path)
{
	size_t no_attributes = type == SFTP_MKDIR;

	submit(sftp, answer, (Request){ type, .path = path, .nwords = no_attributes });
}

void
fx_sftp_on_handle(Sftp *sftp, Answer *answer, SftpRequest type, const Answer *handle)
{
	submit(sftp, answer, (Request){ type, .handle = handle });
}

void
fx_sftp_open(Sftp *sftp, Answer *answer, const char *path)
{
	submit(sftp, answer, (Request){ SFTP_OPEN, .path = path, .nwords = 2, { OPEN_READ, 0 } });
}

void
fx_sftp_create(Sftp *sftp, Answer *answer, const char *path, uint32_t mode)
{
	uint32_t how = OPEN_WRITE | OPEN_CREATE | OPEN_TRUNCATE;

	submit(sftp, answer,
	    (Request){ SFTP_OPEN, .path = path, .nwords = 3, { how, HAS_MODE, mode } });
}

static Request
at_offset(SftpRequest type, const Answer *handle, uint64_t offset, size_t len)
{
	return (Request){ type, .handle = handle, .nwords = 3,
		{ (uint32_t)(offset >> 32), (uint32_t)offset, (uint32_t)len } };
}

void
fx_sftp_read(Sftp *sftp, Answer *answer, const Answer *handle, uint64_t offset, size_t len)
{
	submit(sftp, answer, at_offset(SFTP_READ, handle, offset, len));
}

void
fx_sftp_write(Sftp *sftp, Answer *answer, const Answer *handle, uint64_t offset, Text data)
{
	Request request = at_offset(SFTP_WRITE, handle, offset, data.len);

	request.data = data;
	submit(sftp, answer, request);
}

void
fx_sftp_chmod(Sftp *sftp, Answer *answer, const Answer *handle, uint32_t mode)
{
	submit(sftp, answer,
	    (Request){ SFTP_FSETSTAT, .handle = handle, .nwords = 2, { HAS_MODE, mode } });
}

void
fx_sftp_rename(Sftp *sftp, Answer *answer, const char *from, const char *to)
{
	submit(sftp, answer, (Request){ SFTP_RENAME, .path = from, .new_path = to });
}

void
fx_sftp_replace(Sftp *sftp, Answer *answer, const char *from, const char *to)
{
	submit(sftp, answer,
	    (Request){ SFTP_EXTENDED, "posix-rename@openssh.com", .path = from, .new_path = to });
}

void
fx_sftp_sync(Sftp *sftp, Answer *answer, const Answer *handle)
{
	submit(sftp, answer, (Request){ SFTP_EXTENDED, "fsync@openssh.com", .handle = handle });
}

void
fx_sftp_close(Sftp *sftp, Answer *answer, Answer *handle)
{
	if (fx_sftp_await(sftp, handle) == SFTP_OK && handle->bytes)
		fx_sftp_on_handle(sftp, answer, SFTP_CLOSE, handle);
	fx_clear_answer(handle);
}

static Attributes
take_attributes(Wire *wire)
{
	uint32_t flags = fx_take_u32(wire);
	Attributes taken = {
		.has_size = flags & HAS_SIZE,
		.has_mode = flags & HAS_MODE,
		.has_time = flags & HAS_TIMES,
	};

	if (taken.has_size)
		taken.size = fx_take_number(wire, 8);
	if (flags & HAS_OWNERS)
		fx_take_bytes(wire, 8);
	if (taken.has_mode)
		taken.mode = fx_take_u32(wire);
	if (taken.has_time) {
		fx_take_u32(wire); /* accessed */
		taken.modified = fx_take_u32(wire);
	}
	for (uint32_t n = flags & has_extensions ? fx_take_u32(wire) : 0; n > 0 && !wire->overrun;
	    n--) {
		fx_take_string(wire);
		fx_take_string(wire);
	}
	return taken;
}

Wire
fx_sftp_names(const Answer *answer)
{
	return (Wire){ .rest = { answer->bytes, answer->len } };
}

bool
fx_sftp_next_name(Wire *names, Text *name, Attributes *attributes)
{
	if (names->rest.len == 0)
		return false;
	*name = fx_take_string(names);
	fx_take_string(names); /* a line of `ls -l` */
	*attributes = take_attributes(names);
	return !names->overrun && !memchr(name->ptr, '\0', name->len);
}

static void
keep(Answer *answer, Text bytes)
{
	free(answer->bytes);
	answer->bytes = fx_string(bytes);
	answer->len = bytes.len;
}

/* The words may be missing: servers of version 2 sent none, and some that claim 3 still do. */
static bool
decode_status(Answer *answer, uint8_t wanted, Wire body)
{
	uint32_t code = fx_take_u32(&body);

	if (body.overrun || (code == SFTP_OK && wanted != REPLY_STATUS))
		return false;
	if (code != SFTP_OK) {
		Text words = fx_take_string(&body);

		answer->status = code < SFTP_FAILED ? (SftpStatus)code : SFTP_FAILED;
		keep(answer, fx_slice(words, 0, fx_min(words.len, LONGEST_CAUSE)));
	}
	return true;
}

static bool
decode_names(Answer *answer, Wire body)
{
	uint32_t count = fx_take_u32(&body);
	Text all = body.rest, name;
	Attributes attributes;

	for (; count > 0; count--)
		if (!fx_sftp_next_name(&body, &name, &attributes))
			return false;
	keep(answer, fx_slice(all, 0, all.len - body.rest.len));
	return !body.overrun;
}

bool
fx_sftp_decode(Answer *answer, uint8_t wanted, uint8_t type, Wire body)
{
	if (answer->status != SFTP_OK)
		return true;
	if (type == REPLY_STATUS)
		return decode_status(answer, wanted, body);
	if (type != wanted)
		return false;
	if (type == REPLY_NAMES)
		return decode_names(answer, body);
	if (type == REPLY_ATTRIBUTES) {
		answer->attributes = take_attributes(&body);
		return !body.overrun;
	}
	keep(answer, fx_take_string(&body));
	return !body.overrun &&
	       answer->len <= (type == REPLY_HANDLE ? LONGEST_HANDLE : FX_SFTP_CHUNK);
}

const char *
fx_sftp_cause(const Sftp *sftp, const Answer *answer)
{
	static const char *const causes[] = {
		[SFTP_OK] = "Success",
		[SFTP_END] = "End of file",
		[SFTP_ABSENT] = "No such file",
		[SFTP_DENIED] = "Permission denied",
		[SFTP_FAILED] = "Failure",
	};

	if (answer->status == SFTP_LOST)
		return sftp->fault;
	return answer->len > 0 ? answer->bytes : causes[answer->status];
}
