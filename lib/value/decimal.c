/* Arithmetic on decimals. */
#include <stdckdint.h>

#include "value/digits.h"

enum { QUOTIENT_DIGITS = 16 };

#define TEN_POWERS(p) \
	(p), (p) * 10, (p) * 100, (p) * 1000, (p) * 10000, (p) * 100000, (p) * 1000000, \
	    (p) * 10000000, (p) * 100000000
constexpr Units BILLION = 1'000'000'000;

const Units fx_powers_of_ten[FX_DIGITS + 1] = { TEN_POWERS((Units)1), TEN_POWERS(BILLION),
	TEN_POWERS(BILLION *BILLION), TEN_POWERS(BILLION * BILLION * BILLION),
	BILLION * BILLION * BILLION *BILLION, BILLION * BILLION * BILLION * BILLION * 10,
	BILLION * BILLION * BILLION * BILLION * 100 };

static Magnitude
power(int exponent)
{
	return (Magnitude)fx_powers_of_ten[exponent];
}

static Magnitude
magnitude(Decimal number)
{
	return (Magnitude)(number.units < 0 ? -number.units : number.units);
}

static const char *
make(bool negative, Magnitude units, int scale, Decimal *result)
{
	if (units >= power(FX_DIGITS) || scale > FX_DIGITS)
		return FX_TOO_LONG;
	*result = (Decimal){ negative ? -(Units)units : (Units)units, scale };
	return nullptr;
}

/* The magnitude at a greater scale. Past 128 bits it sticks at a value that no Decimal has. */
FX_INLINE Magnitude
widened(Decimal number, int scale)
{
	Magnitude units, stuck = 2 * power(FX_DIGITS);

	if (scale == number.scale)
		return magnitude(number);
	if (ckd_mul(&units, magnitude(number), power(scale - number.scale)))
		return stuck;
	return units < stuck ? units : stuck;
}

/* 128-bit division is a library call, and several times slower. */
static Magnitude
quotient_of(Magnitude a, Magnitude b)
{
	return (a | b) >> 64 ? a / b : (uint64_t)a / (uint64_t)b;
}

static int
greater_scale(Decimal a, Decimal b)
{
	return a.scale > b.scale ? a.scale : b.scale;
}

/* Drops the zeros that end the fraction, but keeps `least` decimals. */
FX_INLINE Decimal
shortened(Decimal number, int least)
{
	Magnitude units = magnitude(number);

	/* Most have none. 2^64 leaves 1 when divided by 5. */
	if (units & 1 || ((uint64_t)(units >> 64) % 5 + (uint64_t)units % 5) % 5 != 0)
		return number;
	for (int step = 32; step > 0; step /= 2) {
		if (number.scale - step < least)
			continue;

		Magnitude fewer = quotient_of(units, power(step));
		if (fewer * power(step) == units) {
			units = fewer;
			number.scale -= step;
		}
	}
	number.units = number.units < 0 ? -(Units)units : (Units)units;
	return number;
}

int
fx_compare_any_decimals(Units units, int scale, Units other_units, int other_scale)
{
	Decimal a = { units, scale }, b = { other_units, other_scale };

	if ((a.units < 0) != (b.units < 0))
		return a.units < 0 ? -1 : 1;

	Magnitude x = widened(a, greater_scale(a, b)), y = widened(b, greater_scale(a, b));
	int order = (x > y) - (x < y);
	return a.units < 0 ? -order : order;
}

const char *
fx_add_any(Decimal a, Decimal b, Decimal *sum)
{
	int scale = greater_scale(a, b);
	Magnitude x = widened(a, scale), y = widened(b, scale);

	if ((a.units < 0) == (b.units < 0))
		return make(a.units < 0, x + y, scale, sum);
	return x > y ? make(a.units < 0, x - y, scale, sum) : make(b.units < 0, y - x, scale, sum);
}

static const char *
multiply(Decimal a, Decimal b, Decimal *product)
{
	Magnitude units;

	if (ckd_mul(&units, magnitude(a), magnitude(b)))
		return FX_TOO_LONG;
	return make((a.units < 0) != (b.units < 0), units, a.scale + b.scale, product);
}

const char *
fx_multiply_any(Decimal a, Decimal b, Decimal *product)
{
	if (multiply(a, b, product) && multiply(shortened(a, 0), shortened(b, 0), product))
		return FX_TOO_LONG "; round its factors first";
	return nullptr;
}

/* Long division: `rest` is less than the divisor. */
typedef struct {
	Magnitude quotient, rest, divisor;
} Division;

/* The quotient gains `n` digits, for which it must have room. */
FX_INLINE void
carry_on(Division *d, int n)
{
	Magnitude dividend;

	if (!ckd_mul(&dividend, d->rest, power(n))) {
		Magnitude digits = quotient_of(dividend, d->divisor);

		d->quotient = d->quotient * power(n) + digits;
		d->rest = dividend - digits * d->divisor;
		return;
	}
	/* Ten times the rest may not fit, but twice the divisor does: so multiply by adding. */
	while (n-- > 0) {
		Magnitude rest = d->rest;

		d->quotient *= 10;
		for (int i = 1; i < 10; i++) {
			if ((d->rest += rest) >= d->divisor) {
				d->rest -= d->divisor;
				d->quotient++;
			}
		}
	}
}

FX_INLINE Division
divide(Magnitude dividend, Magnitude divisor)
{
	Magnitude quotient = quotient_of(dividend, divisor);

	return (Division){ quotient, dividend - quotient * divisor, divisor };
}

const char *
fx_divide(Decimal a, Decimal b, Decimal *quotient)
{
	if (b.units == 0)
		return "has a divisor of zero";

	Division d = divide(magnitude(a), magnitude(b));
	int scale = a.scale - b.scale;
	int wanted = a.scale > QUOTIENT_DIGITS ? a.scale : QUOTIENT_DIGITS;

	/* In one step if there is room for it, and then digit by digit. */
	if (wanted - scale <= FX_DIGITS && d.quotient < power(FX_DIGITS - (wanted - scale))) {
		carry_on(&d, wanted - scale);
		scale = wanted;
	}
	for (; scale < wanted || (d.rest > 0 && d.quotient < power(QUOTIENT_DIGITS - 1)); scale++) {
		if (scale == FX_DIGITS || d.quotient >= power(FX_DIGITS - 1))
			break;
		carry_on(&d, 1);
	}
	if (scale < 0 || make((a.units < 0) != (b.units < 0),
	                     d.quotient + (2 * d.rest >= d.divisor), scale, quotient))
		return FX_TOO_LONG;
	*quotient = shortened(*quotient, a.scale);
	return nullptr;
}

const char *
fx_remainder(Decimal a, Decimal b, Decimal *remainder)
{
	if (b.units == 0)
		return "has a divisor of zero";

	int scale = greater_scale(a, b);
	Division d = divide(magnitude(a), widened(b, scale));

	if (scale > a.scale)
		carry_on(&d, scale - a.scale); /* the quotient may wrap, and is not used */
	return make(a.units < 0, d.rest, scale, remainder);
}

const char *
fx_round(Decimal number, int places, Rounding rounding, Decimal *rounded)
{
	bool negative = number.units < 0;

	if (places >= number.scale)
		return make(negative, widened(number, places), places, rounded);

	int dropped = number.scale - places;
	Division d =
	    divide(magnitude(number), dropped > FX_DIGITS ? ~(Magnitude)0 : power(dropped));

	d.quotient += rounding == FX_HALF_AWAY ? 2 * d.rest >= d.divisor
	                                       : d.rest > 0 && negative == (rounding == FX_FLOOR);
	if (places < 0)
		return make(negative, d.quotient * power(-places), 0, rounded);
	return make(negative, d.quotient, places, rounded);
}

bool
fx_whole_number(Decimal number, int64_t *whole)
{
	if (number.scale > 0)
		number = shortened(number, 0);
	*whole = (int64_t)number.units;
	return number.scale == 0 && fx_is_small(number);
}
