/*
 * Just enough of the formats of key files to tell what a key is. The secrets are libssh2's to read.
 */
#include <stdio.h>
#include <stdlib.h>

#include "remote/host.h"
#include "remote/wire.h"

enum { LONGEST_KEY_FILE = 32 << 10 };

/* Up to the first byte that is neither a digit nor a line end. */
static Buffer
decode_base64(const char *text)
{
	static const char digits[] =
	    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	Buffer bytes = {};
	unsigned bits = 0, nbits = 0;

	for (const char *digit; *(text += strspn(text, "\r\n")) && (digit = strchr(digits, *text));
	    text++) {
		bits = (bits & 0xFF) << 6 | (unsigned)(digit - digits);
		nbits += 6;
		if (nbits >= 8) {
			nbits -= 8;
			fx_append_byte(&bytes, (char)(bits >> nbits));
		}
	}
	return bytes;
}

Text
fx_key_type(Text blob)
{
	return fx_take_string(&(Wire){ .rest = blob });
}

Buffer
fx_key_of_line(const char *line)
{
	Text type = { line, strcspn(line, " \t") };
	Buffer blob = decode_base64(line + type.len + strspn(line + type.len, " \t"));

	if (!fx_equal(fx_key_type(fx_contents(&blob)), type))
		blob.len = 0;
	return blob;
}

/* The start of a file; NULL if it cannot be read. */
static char *
read_key_file(const char *path, const char *suffix)
{
	char *name = fx_format("%s%s", path, suffix), *text = nullptr;
	FILE *file = fopen(name, "re");

	if (file) {
		text = fx_alloc(LONGEST_KEY_FILE + 1, 1);
		text[fread(text, 1, LONGEST_KEY_FILE, file)] = '\0';
		fclose(file);
	}
	free(name);
	return text;
}

/* OpenSSH's PROTOCOL.key: a magic, the cipher, how its key is derived, a count, the public key. */
static void
describe_openssh_key(Identity *identity, const char *base64)
{
	Buffer file = decode_base64(base64);
	Wire wire = { .rest = fx_contents(&file) };

	fx_take_bytes(&wire, sizeof "openssh-key-v1");
	bool plain = fx_equal(fx_take_string(&wire), FX_TEXT("none"));
	fx_take_string(&wire);
	fx_take_string(&wire);
	fx_take_u32(&wire);
	identity->blob.len = 0;
	fx_append(&identity->blob, fx_take_string(&wire));
	identity->kind = wire.overrun ? FX_FOREIGN_KEY : plain ? FX_PLAIN_KEY : FX_LOCKED_KEY;
	if (file.ptr)
		explicit_bzero(file.ptr, file.len);
	free(file.ptr);
}

static void
describe_key(Identity *identity, const char *text)
{
	const Text openssh = FX_TEXT("-----BEGIN OPENSSH PRIVATE KEY-----");
	bool rsa = fx_starts(fx_text(text), FX_TEXT("-----BEGIN RSA PRIVATE KEY-----"));
	bool ecdsa = fx_starts(fx_text(text), FX_TEXT("-----BEGIN EC PRIVATE KEY-----"));

	if (fx_starts(fx_text(text), openssh)) {
		describe_openssh_key(identity, text + openssh.len);
	} else if ((rsa || ecdsa) && !strstr(text, "ENCRYPTED")) {
		identity->kind = FX_PLAIN_KEY;
		identity->type = rsa ? FX_TEXT("ssh-rsa") : FX_TEXT("ecdsa-sha2-");
	} else if (*text == '-') {
		identity->kind = FX_FOREIGN_KEY;
	} else {
		free(identity->blob.ptr);
		*identity = (Identity){ FX_PUBLIC_KEY, .blob = fx_key_of_line(text) };
	}
}

Identity
fx_read_identity(const char *path)
{
	char *public = read_key_file(path, ".pub"), *certificate = read_key_file(path, "-cert.pub");
	char *secret = read_key_file(path, "");
	Identity identity = { .kind = FX_NO_KEY };

	if (public)
		identity = (Identity){ FX_PUBLIC_KEY, .blob = fx_key_of_line(public) };
	if (secret) {
		describe_key(&identity, secret);
		explicit_bzero(secret, LONGEST_KEY_FILE);
	}
	if (certificate)
		identity.kind = FX_FOREIGN_KEY;
	if (identity.blob.len > 0)
		identity.type = fx_key_type(fx_contents(&identity.blob));
	free(public);
	free(certificate);
	free(secret);
	return identity;
}
