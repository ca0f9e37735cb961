/* The stream itself. */
#include <stdlib.h>

#include "format/write.h"

typedef struct {
	Encoder encoder;
	Writer *out;
} Stream;

static void
put_batch(Encoder *encoder, const Batch *batch)
{
	fx_write(((Stream *)encoder)->out, fx_rows(batch, 0, batch->nrows));
}

static void
finish(Encoder *encoder)
{
	free(encoder);
}

Encoder *
fx_write_fx(Writer *out, Header header, const WriteOptions *)
{
	Stream *stream = fx_alloc(1, sizeof *stream);

	*stream = (Stream){ { put_batch, finish }, out };
	if (out == fx_stdout())
		fx_stream_out(header);
	else
		fx_put_header(&out->buf, header);
	return &stream->encoder;
}
