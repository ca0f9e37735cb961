/*
 * The vector scanner. Each scan_ISA.c says how its instruction set turns a word of 64 bytes into a
 * mask of 64 bits; the loops over those masks are written once, in scan_loops.h and scan_frame.h.
 */
#ifndef FX_SCAN_H
#define FX_SCAN_H

#include "stream/memory.h"

enum { FX_WORD = 64, FX_MAX_SEPARATOR = 32 };

/* Up to four bytes (repeat one to fill), and all those less than `below`. */
typedef struct {
	char any[4];
	uint8_t below;
} ByteSet;

typedef struct {
	size_t nfields, nlines;
	bool escaped; /* there is a backslash, or a CR or a NUL that lacks one */
	bool utf8;    /* it is valid */
} Survey;

/* How text is cut into records and fields. A record ends at LF, CRLF or CR. */
typedef struct {
	Text separator;  /* empty: a record is one field */
	char quote;      /* 0: none */
	char escape;     /* makes a following quote, separator, line end or itself text; 0: none */
	bool padded;     /* a space after a separator belongs to it */
	bool loose;      /* spaces before a field, and after a closing quote, are not data */
	bool form_feed;  /* a form feed ends a record too */
	bool cr_is_text; /* unless an LF follows */
} Dialect;

/* What each byte of a block means, a bit for each. The arrays come in whole eights of words. */
typedef struct {
	uint64_t *ends;       /* the last byte of a record */
	uint64_t *separators; /* the first byte of a separator */
	uint64_t *drops;      /* no part of a value: quotes, the CR of CRLF, padding */
	uint64_t *escapes;    /* part of a value, and escaped in a stream */
	uint64_t *flaws;      /* text straight after a closing quote */
	bool flawed, multiline;
	bool text_quotes; /* some quote stands inside an unquoted field */
} Marks;

static inline bool
fx_is_marked(const uint64_t *masks, size_t offset)
{
	return masks[offset / FX_WORD] >> offset % FX_WORD & 1;
}

/* Arrays of offsets need room for FX_WORD more than can be found. */
typedef struct {
	const char *name;
	/* The offset after each TAB and LF. */
	Survey (*index)(Text lines, uint32_t *ends);
	/* The offset of the first word in which it goes wrong, or text.len. */
	size_t (*valid_utf8)(Text);
	/* The offsets of the bytes in the set; returns their number. */
	size_t (*find)(Text, ByteSet, uint32_t *found);
	/* Whether any byte is in the set. */
	bool (*holds)(Text, ByteSet);
	/* A copy with one byte put for another. It overshoots by less than FX_WORD. */
	void (*replace)(char *to, Text, char old, char replacement);
	/* Appends a value as a field. */
	void (*escape)(Buffer *, Text value);
	/* The opposite, and returns the end. It overshoots by less than FX_WORD. */
	char *(*unescape)(char *to, Text field);
	/* The offset of the first escape that a stream does not have, or bare CR or NUL; or
	 * text.len. */
	size_t (*valid_escapes)(Text lines);
	/* See fx_append_cell. It needs room for twice the field and its quotes, and FX_SLACK. */
	char *(*cell)(char *to, Text field, char separator, bool quoted);
	/* The offset of each set bit, plus `base`; returns their number. */
	size_t (*offsets)(const uint64_t *masks, size_t nwords, uint32_t base, uint32_t *found);
	const struct Cutting *cutting; /* see cut.h */
	/* The framer's halves. The text starts with a record, and FX_SLACK follows it. */
	void (*mark)(Text, const Dialect *, Marks *);
	void (*convert)(Buffer *, const char *bytes, const Marks *, size_t from, size_t to);
	/* For each word, and one more: a mask of the physical line ends, and how many came before.
	 */
	void (*count_breaks)(Text, bool cr_is_text, uint64_t *breaks, uint32_t *before);
} Scanner;

const Scanner *fx_scanner(void); /* the best that this processor has, or the one FX_SIMD names */
const Scanner *fx_scanner_at(size_t); /* each that this processor has, best first; then NULL */
void fx_use_scanner(const Scanner *);

/* For each mask of 8 bits, the positions of its set bits: a shuffle that closes up the rest. */
extern uint8_t fx_set_bits[256][8];

#endif
