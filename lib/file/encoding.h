/* Text to and from UTF-8, by iconv. On error these functions report and exit. */
#ifndef FX_ENCODING_H
#define FX_ENCODING_H

#include "stream/io.h"

/* Whether an encoding, which may be NULL, is other than UTF-8. An unknown one is a usage error. */
bool fx_needs_conversion(const char *encoding);

Source *fx_decode_open(Source *from, const char *encoding);
void fx_decode_close(Source *);

/* `name` is for messages. Both strings must last. */
Sink *fx_encode_open(Sink *to, const char *encoding, const char *name);
void fx_encode_finish(Sink *); /* writes the rest, and frees it */

#endif
