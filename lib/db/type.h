/* What a database will make of a value, as far as is needed to tell that it would change it. */
#ifndef FX_DB_TYPE_H
#define FX_DB_TYPE_H

#include "stream/text.h"

typedef enum {
	FX_DB_TEXT,
	FX_DB_OTHER,   /* left to the database */
	FX_DB_DECIMAL, /* integers too */
	FX_DB_MONEY,
	FX_DB_FRACTION, /* an interval: only its decimals are counted */
	FX_DB_FLOAT,
	FX_DB_DOUBLE,
	FX_DB_DATE,
	FX_DB_TIME,
	FX_DB_TIMESTAMP,
	/* SQLite stores any text that looks like a number as one, and other text as it is. */
	FX_DB_LOOSE_REAL,
	FX_DB_LOOSE_NUMBER,
	FX_DB_LOOSE_TEXT,  /* not meant for numbers: STRING */
	FX_DB_LOOSE_OTHER, /* nor for text: DATE */
} DbKind;

/* {} is text of any length. */
typedef struct {
	DbKind kind;
	const char *name; /* as declared */
	size_t length;    /* the most characters of a text; 0 for any number */
	bool in_bytes;    /* the length counts bytes */
	bool scaled;      /* only `scale` decimals are kept, of a number or of a second */
	int scale;
	bool zoned;      /* a time keeps its zone, or is converted by it */
	bool list;       /* an array or a range of such values */
	short odbc_type; /* if it came from ODBC's catalog */
} DbType;

/* Whether the empty string is a value of the type. To any other type it is sent as NULL. */
static inline bool
fx_db_holds_text(const DbType *type)
{
	return (type->kind == FX_DB_TEXT || type->kind == FX_DB_LOOSE_TEXT) && !type->list;
}

static inline bool
fx_db_takes_anything(const DbType *type)
{
	return type->kind == FX_DB_TEXT && type->length == 0 && !type->list;
}

/*
 * Why a value that is not empty would be rounded, cut or misread, in words that read on from the
 * value, or NULL. What the database refuses outright may pass.
 */
const char *fx_db_check(const DbType *, Text value);

#endif
