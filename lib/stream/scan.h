/*
 * The vector scanner. Each scan_ISA.c says how its instruction set turns a word of 64 bytes into a
 * mask of 64 bits; the loops over those masks are written once, in scan_loops.h and its parts.
 */
#ifndef FX_SCAN_H
#define FX_SCAN_H

#include "stream/memory.h"

enum {
	FX_WORD = 64,
	FX_STRETCH = 64 * FX_WORD, /* bytes that a loop takes at a time */
	FX_MAX_SEPARATOR = 32
};

/* Up to four bytes (repeat one to fill), and all those less than `below`. */
typedef struct {
	char any[4];
	uint8_t below;
} ByteSet;

typedef struct {
	size_t nfields, nlines;
	bool escaped; /* there may be a backslash, or a CR or a NUL that lacks one */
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

/* A calm stretch has no byte that is marked or needs an escape, as most within a long field. */
typedef enum : uint8_t { FX_BUSY, FX_CALM, FX_CALM_ASCII } Calm;

/*
 * What each byte of a block means, a bit for each. The arrays come in whole stretches. Where `calm`
 * says so the first three are zeros, and need not be cleared again for the next block.
 */
typedef struct {
	uint64_t *ends;       /* the last byte of a record */
	uint64_t *separators; /* the first byte of a separator */
	uint64_t *drops;      /* no part of a value: quotes, the CR of CRLF, padding */
	uint64_t *flaws;      /* text straight after a closing quote */
	size_t flawed_from;   /* the offset from which `flaws` is filled in, or SIZE_MAX */
	Calm *calm;           /* for each stretch; busy where that was not looked into */
	bool multiline;
	bool text_quotes; /* some quote stands inside an unquoted field */
} Marks;

/*
 * The columns of records of one width, laid end to end. For each column, its teeth have a bit for
 * each of the next 64 fields, so that a word's fields are dealt with at once.
 */
typedef struct {
	struct Teeth {
		uint64_t last, taken, last_taken;
	} *teeth;
	size_t period; /* a multiple of the width, and at least FX_WORD */
	bool takes_all;
} Comb;

Comb fx_comb(size_t width, const bool *taken); /* of at least one column; free its teeth */

/* How fields are written as CSV. */
typedef struct {
	char separator;
	char end;  /* of a record */
	bool crlf; /* a CR comes before that */
	/* Warily is also for a comma, a semicolon or a TAB. NULL never has quotes. */
	enum { FX_QUOTE_AS_NEEDED, FX_QUOTE_WARILY, FX_QUOTE_ALWAYS } quoting;
} Punctuation;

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
	/* Appends a value as a field. */
	void (*escape)(Buffer *, Text value);
	/* The opposite, and returns the end. It overshoots by less than FX_WORD. */
	char *(*unescape)(char *to, Text field);
	/*
	 * The offset of the first escape that a stream does not have, or bare CR or NUL; or
	 * text.len.
	 */
	size_t (*valid_escapes)(Text lines);
	/* A copy with each quote doubled; returns the end. It overshoots by less than FX_SLACK. */
	char *(*double_quotes)(char *to, Text value);
	/*
	 * Appends the first few KiB of a batch's fields as CSV, and returns how many bytes it took:
	 * none if the first field is longer. `escaped` is as in the batch.
	 */
	size_t (*cells)(Buffer *, Text fields, bool escaped, Punctuation);
	/* The offset of each set bit, plus `base`; returns their number. */
	size_t (*offsets)(const uint64_t *masks, size_t nwords, uint32_t base, uint32_t *found);
	/* See cut.h. */
	const struct Cutting *cutting;
	/* The text starts with a record, and FX_SLACK follows it. */
	void (*mark)(Text, const Dialect *, Marks *);
	/* For each record and the end: how many physical lines come before it. */
	void (*count_lines)(const char *bytes, const uint32_t *starts, size_t nrecords,
	    bool cr_is_text, uint32_t *lines);
	/* Whether each of the records between two offsets has the comb's width. */
	bool (*fits)(const Marks *, size_t from, size_t to, const Comb *);
	/*
	 * Appends stream text. With a comb, which the records must fit, only the columns that it
	 * takes.
	 */
	void (*convert)(
	    Buffer *, const char *bytes, const Marks *, size_t from, size_t to, const Comb *);
} Scanner;

const Scanner *fx_scanner(void); /* the best that this processor has, or the one FX_SIMD names */
const Scanner *fx_scanner_at(size_t); /* each that this processor has, best first; then NULL */
void fx_use_scanner(const Scanner *);

/* For each mask of 8 bits, the positions of its set bits: a shuffle that closes up the rest. */
extern uint8_t fx_set_bits[256][8];

#endif
