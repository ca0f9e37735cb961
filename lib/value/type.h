/* The types of fx-layout(5), which are also the conversions of fx-expr(7). */
#ifndef FX_TYPE_H
#define FX_TYPE_H

#include "value/date.h"
#include "value/decimal.h"

/* How a value compares. */
typedef enum {
	FX_CELL,   /* text of no stated type: it takes its kind from what it stands beside */
	FX_STRING, /* text, even if it is all digits */
	FX_NUMBER,
	FX_DATE,  /* in ISO form */
	FX_TRUTH, /* true or false */
} Kind;

/* {} is no type at all. */
typedef struct {
	enum {
		FX_UNTYPED,
		FX_TYPE_TEXT,
		FX_TYPE_INT,
		FX_TYPE_NUMBER,
		FX_TYPE_MONEY,
		FX_TYPE_MONEY_COMMA,
		FX_TYPE_DATE,
		FX_TYPE_IMPLIED,
	} id;
	int places;         /* of implied */
	DateFormat *format; /* of date; NULL is ISO */
} Type;

Type fx_type_named(Text name); /* FX_UNTYPED if there is none */
Kind fx_type_kind(Type);

/* date takes a FORMAT, and implied an N. The reason reads on from the argument. */
bool fx_type_takes_argument(Type);
const char *fx_set_type_argument(Type *, Text argument);
void fx_free_type(Type *);

/*
 * Checks a value that FX_SLACK follows, and rewrites it if the type does: amounts as plain numbers,
 * dates as ISO. Empty, blank and NULL pass unchanged. The reason reads on from the value, which is
 * then as it was.
 */
const char *fx_convert(const Type *, Text *value, Arena *);

#endif
