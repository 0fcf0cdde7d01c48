/*
 * plain.h
 *		Finds the bytes that cannot stand for themselves in a JSON string: the
 *		quote, the backslash and the control characters.
 *
 * Most of a profile's JSON is names and paths, so this looks at 16 bytes at a
 * time with SSE2 or NEON, which every x86-64 and every AArch64 has.  Other
 * processors, and the last bytes of a text, take the loop at the end.
 */
#ifndef PROFILE_JSON_PLAIN_H
#define PROFILE_JSON_PLAIN_H

#include "base/base.h"

static inline bool
is_plain(char byte)
{
	return (uint8) byte >= ' ' && byte != '"' && byte != '\\';
}

#if defined(__SSE2__)
#include <emmintrin.h>

#define BLOCK_BYTES 16
#define MARK_BITS 1

/* MARK_BITS for each byte, from the lowest up, set where it is not plain. */
static inline uint64
mark_block(const char *at)
{
	__m128i bytes = _mm_loadu_si128((const __m128i *) at);
	__m128i quote = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"'));
	__m128i backslash = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'));
	/* SSE2 cannot order unsigned bytes, but it has their minimum. */
	/* NOLINTNEXTLINE(portability-simd-intrinsics) */
	__m128i clamped = _mm_min_epu8(bytes, _mm_set1_epi8(' ' - 1));
	__m128i control = _mm_cmpeq_epi8(bytes, clamped);

	return (uint32) _mm_movemask_epi8(
		_mm_or_si128(_mm_or_si128(quote, backslash), control));
}

#elif defined(__ARM_NEON) && defined(__AARCH64EL__)
#include <arm_neon.h>

#define BLOCK_BYTES 16
#define MARK_BITS 4

static inline uint64
mark_block(const char *at)
{
	uint8x16_t bytes = vld1q_u8((const uint8 *) at);
	uint8x16_t quote = vceqq_u8(bytes, vdupq_n_u8('"'));
	uint8x16_t backslash = vceqq_u8(bytes, vdupq_n_u8('\\'));
	uint8x16_t control = vcltq_u8(bytes, vdupq_n_u8(' '));
	uint8x16_t marks = vorrq_u8(vorrq_u8(quote, backslash), control);
	/* The middle 8 bits of each pair of bytes are 4 from each. */
	uint8x8_t packed = vshrn_n_u16(vreinterpretq_u16_u8(marks), 4);

	return vget_lane_u64(vreinterpret_u64_u8(packed), 0);
}
#endif

/* Input may be one huge string, so a search gives up after this many bytes. */
#define PLAIN_STEP_BYTES 65536

/*
 * The first byte that is not plain, else the end, which is never read past.  It
 * may also stop at a plain byte, so that the caller can check for a cancel.
 */
static inline const char *
skip_plain(const char *at, const char *end)
{
	end = at + Min(end - at, PLAIN_STEP_BYTES);
#ifdef BLOCK_BYTES
	for (; end - at >= BLOCK_BYTES; at += BLOCK_BYTES)
	{
		uint64 marks = mark_block(at);

		if (marks != 0)
			return at + __builtin_ctzll(marks) / MARK_BITS;
	}
#endif
	while (at < end && is_plain(*at))
		at++;
	return at;
}

#endif
