/* What the files of this folder share with each other alone. */
#ifndef FX_STREAM_INTERNAL_H
#define FX_STREAM_INTERNAL_H

#include "stream/text.h"

bool fx_on_main_thread(void);
bool fx_written_by_fx(int fd);   /* a pipe to which a command has written a stream's header */
void fx_flush_whole_lines(void); /* what standard output holds, as far as it can be written */
/* After a write that failed; it waits for room, if that was the trouble. */
bool fx_can_retry(int fd);
bool fx_owes_loan(void);
bool fx_pay_loan(bool wait); /* false, with errno, if some is left */
void fx_note_reading(void);
void fx_rejects_to(const char *path);
void fx_rejects_limit(uint64_t most);
void fx_rejects_flush(void);
void fx_rejects_finish(void);

#endif
