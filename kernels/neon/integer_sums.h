/* From qasymm8 bytes to 32-bit sums, and back. */
#ifndef NEON_INTEGER_SUMS_H
#define NEON_INTEGER_SUMS_H

#include "activation.h"
#include "vector.h"

enum { SUM_LANES = 8 };

typedef int32x4x2_t integer_sums;

/* Loads one to eight bytes. The other lanes are zero. */
INLINE uint8x8_t load_byte_lanes(const uint8_t *from, size_t lanes) {
    if (lanes == SUM_LANES) return vld1_u8(from);
    uint64_t bytes = 0;
    while (lanes--) bytes = bytes << 8 | from[lanes];
    return vcreate_u8(bytes);
}

INLINE void store_byte_lanes(uint8_t *to, size_t lanes, uint8x8_t x) {
    if (lanes == SUM_LANES) {
        vst1_u8(to, x);
        return;
    }
    uint64_t bytes = vget_lane_u64(vreinterpret_u64_u8(x), 0);
    for (size_t lane = 0; lane < lanes; lane++, bytes >>= 8) to[lane] = (uint8_t)bytes;
}

/* The difference wraps around in 16 bits, to the right signed value. */
INLINE int16x8_t centre(uint8x8_t x, uint8_t zero_point) {
    return vreinterpretq_s16_u16(vsubl_u8(x, vdup_n_u8(zero_point)));
}

INLINE integer_sums add_products(integer_sums sums, int16x8_t a, int16x8_t b) {
    return (integer_sums){{vmlal_s16(sums.val[0], vget_low_s16(a), vget_low_s16(b)),
                           vmlal_s16(sums.val[1], vget_high_s16(a), vget_high_s16(b))}};
}

/* An output's limits, in steps from its zero point. They saturate and apply the activation. */
typedef struct {
    float low, high;
    int16_t zero_point;
} byte_range;

INLINE float representable_steps(float real, const optest_tensor *output) {
    const float steps = real / output->scale;
    const float lowest = (float)-output->zero_point, highest = lowest + 255.0f;
    return steps < lowest ? lowest : steps > highest ? highest : steps;
}

INLINE byte_range output_range(const optest_tensor *output, activation range) {
    return (byte_range){representable_steps(range.low, output),
                        representable_steps(range.high, output), (int16_t)output->zero_point};
}

INLINE int16x4_t scale_to_steps(int32x4_t sums, float32x4_t multipliers, byte_range range) {
    const float32x4_t steps = vmulq_f32(vcvtq_f32_s32(sums), multipliers);
    /* Adding 1.5 * 2^23 leaves the nearest integer in the low bits, on Armv7 too. */
    const float32x4_t rounder = vdupq_n_f32(0x1.8p23f);
    const float32x4_t rounded = vaddq_f32(clamp(steps, range.low, range.high), rounder);
    return vmovn_s32(vreinterpretq_s32_f32(rounded));
}

/* Rounds once, and takes a multiplier of any size. */
INLINE uint8x8_t requantise_sums(integer_sums sums, float32x4x2_t multipliers, byte_range range) {
    const int16x8_t steps = vcombine_s16(scale_to_steps(sums.val[0], multipliers.val[0], range),
                                         scale_to_steps(sums.val[1], multipliers.val[1], range));
    return vqmovun_s16(vaddq_s16(steps, vdupq_n_s16(range.zero_point)));
}

#endif
