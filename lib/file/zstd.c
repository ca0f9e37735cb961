#include "file/zstd.h"

#include <stdlib.h>
#include <zstd.h>

#include "stream/command.h"

/* clang-format off */
#define CALLS(X) \
	X(ZSTD_createCCtx) X(ZSTD_freeCCtx) X(ZSTD_CCtx_setParameter) X(ZSTD_compressStream2) \
	X(ZSTD_isError) X(ZSTD_getErrorName)
/* clang-format on */

typedef struct {
	CALLS(FX_DECLARE_SYMBOL)
} Libzstd;

typedef struct {
	Sink sink;
	Sink *to;
	Libzstd lib;
	ZSTD_CCtx *context;
	char block[FX_BLOCK];
} Compressor;

static size_t
checked(const Compressor *compressor, size_t result)
{
	if (compressor->lib.ZSTD_isError(result))
		fx_die("cannot compress: %s", compressor->lib.ZSTD_getErrorName(result));
	return result;
}

static void
compress(Compressor *compressor, Text text, ZSTD_EndDirective then)
{
	ZSTD_inBuffer in = { text.ptr, text.len, 0 };
	size_t held;

	do {
		ZSTD_outBuffer out = { compressor->block, sizeof compressor->block, 0 };

		held = checked(compressor,
		    compressor->lib.ZSTD_compressStream2(compressor->context, &out, &in, then));
		if (out.pos > 0)
			compressor->to->write(compressor->to, (Text){ compressor->block, out.pos });
	} while (in.pos < in.size || (then == ZSTD_e_end && held > 0));
}

static void
write_compressed(Sink *sink, Text text)
{
	compress((Compressor *)sink, text, ZSTD_e_continue);
}

Sink *
fx_zstd_open(Sink *to)
{
	void *library = fx_library("libzstd.so.1", "zstd");
	Compressor *compressor = fx_alloc(1, sizeof *compressor);

	compressor->sink.write = write_compressed;
	compressor->to = to;
	compressor->lib = (Libzstd){ CALLS(FX_LOAD_SYMBOL) };
	if (!(compressor->context = compressor->lib.ZSTD_createCCtx()))
		fx_die("out of memory");
	checked(compressor,
	    compressor->lib.ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_checksumFlag, 1));
	return &compressor->sink;
}

void
fx_zstd_finish(Sink *sink)
{
	Compressor *compressor = (Compressor *)sink;

	compress(compressor, FX_TEXT(""), ZSTD_e_end);
	compressor->lib.ZSTD_freeCCtx(compressor->context);
	free(compressor);
}
