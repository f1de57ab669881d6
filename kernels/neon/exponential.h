/* exp for arguments that are not positive. Softmax, logistic, tanh and gelu can all be arranged to
 * need no others, and then nothing overflows. */
#ifndef NEON_EXPONENTIAL_H
#define NEON_EXPONENTIAL_H

#include "power.h"

/* Just above the logarithm of the smallest normal number. */
#define EXP_CUTOFF (-87.33f)

/* exp(t) = power * (1 + excess) */
typedef struct {
    float32x4_t power, excess;
} exponential;

/* With t / ln 2 = n + r and |r| <= 1/2, the power is 2^n and the excess is 2^r - 1. */
INLINE exponential split_exp(float32x4_t t) {
    const float32x4_t log2e = vdupq_n_f32((float)(1 / LN2));
    const float32x4_t log2e_rest = vdupq_n_f32((float)(1 / LN2 - (float)(1 / LN2)));
    const float32x4_t rounder = vdupq_n_f32(0x1.8p23f);
    t = vmaxq_f32(t, vdupq_n_f32(EXP_CUTOFF));
    const float32x4_t n = vsubq_f32(vfmaq_f32(rounder, t, log2e), rounder);
    const float32x4_t r = vfmaq_f32(vfmaq_f32(vnegq_f32(n), t, log2e), t, log2e_rest);
    const float32x4_t excess = vmulq_f32(r, polynomial(r, exp2_series + 1, EXP2_TERMS - 1));
    return (exponential){power_of_two(vcvtq_s32_f32(n)), excess};
}

/* Zero below the normal range. Passes a NaN on. */
INLINE float32x4_t exp_nonpositive(float32x4_t t) {
    const exponential e = split_exp(t);
    const uint32x4_t vanishes = vcltq_f32(t, vdupq_n_f32(EXP_CUTOFF));
    return vbslq_f32(vanishes, vdupq_n_f32(0.0f), vfmaq_f32(e.power, e.power, e.excess));
}

/* exp(t) - 1, which keeps its precision near 0. */
INLINE float32x4_t expm1_nonpositive(float32x4_t t) {
    const exponential e = split_exp(t);
    return vfmaq_f32(vsubq_f32(e.power, vdupq_n_f32(1.0f)), e.power, e.excess);
}

#endif
