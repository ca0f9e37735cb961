#include "stream/scan.h"

#if defined(__aarch64__)
#include <arm_neon.h>

typedef int8x16x4_t Word;

static inline Word
load(const char *bytes)
{
	const int8_t *from = (const int8_t *)bytes;

	return (Word){ { vld1q_s8(from), vld1q_s8(from + 16), vld1q_s8(from + 32),
	    vld1q_s8(from + 48) } };
}

/* Each byte's bit within a mask of eight. */
static inline uint8x16_t
bit_of_byte(void)
{
	return vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
}

static inline uint64_t
mask_of(uint8x16_t a, uint8x16_t b, uint8x16_t c, uint8x16_t d)
{
	uint8x16_t bit = bit_of_byte();
	uint8x16_t sums = vpaddq_u8(vpaddq_u8(a & bit, b & bit), vpaddq_u8(c & bit, d & bit));

	return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

static inline uint64_t
equal(Word word, char byte)
{
	int8x16_t all = vdupq_n_s8((int8_t)byte);

	return mask_of(vceqq_s8(word.val[0], all), vceqq_s8(word.val[1], all),
	    vceqq_s8(word.val[2], all), vceqq_s8(word.val[3], all));
}

static inline uint64_t
less(Word word, int8_t bound)
{
	int8x16_t all = vdupq_n_s8(bound);

	return mask_of(vcltq_s8(word.val[0], all), vcltq_s8(word.val[1], all),
	    vcltq_s8(word.val[2], all), vcltq_s8(word.val[3], all));
}

#define HAVE_PUT
static inline Word
put(Word word, uint64_t where, char byte)
{
	for (int i = 0; i < 4; i++, where >>= 16) {
		uint8x16_t spread =
		    vcombine_u8(vdup_n_u8((uint8_t)where), vdup_n_u8((uint8_t)(where >> 8)));

		word.val[i] = vbslq_s8(
		    vtstq_u8(spread, bit_of_byte()), vdupq_n_s8((int8_t)byte), word.val[i]);
	}
	return word;
}

static inline char *
squeeze_eight(char *to, int8x8_t bytes, uint8_t keep)
{
	vst1_s8((int8_t *)to, vtbl1_s8(bytes, vreinterpret_s8_u8(vld1_u8(fx_set_bits[keep]))));
	return to + __builtin_popcount(keep);
}

#define HAVE_SQUEEZE
static inline void
squeeze(char *to, Word word, uint64_t keep)
{
	for (int i = 0; i < 4; i++, keep >>= 16) {
		to = squeeze_eight(to, vget_low_s8(word.val[i]), (uint8_t)keep);
		to = squeeze_eight(to, vget_high_s8(word.val[i]), (uint8_t)(keep >> 8));
	}
}

#include "stream/scan_loops.h"

const Scanner fx_scan_neon = SCANNER("neon");
#endif
