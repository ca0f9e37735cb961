/* Eight bytes at a time, in ordinary registers. */
#include <endian.h>

#include "stream/scan.h"

typedef struct {
	uint64_t part[8];
} Word;

static inline Word
load(const char *bytes)
{
	Word word;

	memcpy(&word, bytes, sizeof word);
	return word;
}

/* The top bits of the bytes, side by side. */
static inline uint64_t
gather(uint64_t part)
{
	return (le64toh(part) & FX_EACH_BYTE(0x80)) * UINT64_C(0x0002040810204081) >> 56;
}

static inline uint64_t
equal(Word word, char byte)
{
	uint64_t mask = 0;

	for (int i = 0; i < 8; i++) {
		uint64_t difference = word.part[i] ^ FX_EACH_BYTE(byte);

		mask |=
		    gather(~(((difference & FX_EACH_BYTE(0x7F)) + FX_EACH_BYTE(0x7F)) | difference))
		    << 8 * i;
	}
	return mask;
}

static inline uint64_t
less(Word word, int8_t bound)
{
	uint64_t mask = 0;

	for (int i = 0; i < 8; i++) {
		uint64_t negative = word.part[i];
		uint64_t rest_less =
		    ~((negative | FX_EACH_BYTE(0x80)) - FX_EACH_BYTE(bound & 0x7F));

		mask |= gather(bound < 0 ? negative & rest_less : negative | rest_less) << 8 * i;
	}
	return mask;
}

#include "stream/scan_loops.h"

const Scanner fx_scan_plain = SCANNER("plain");
