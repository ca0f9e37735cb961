/* Reading a Source that is slow to compute on a thread of its own, once it has proved long. */
#ifndef FX_AHEAD_H
#define FX_AHEAD_H

#include "stream/io.h"

/* Leave `from` alone until the result is closed. */
Source *fx_ahead_open(Source *from);
void fx_ahead_close(Source *);

#endif
