/* Cosine and sine. */
#ifndef NEON_CIRCLE_H
#define NEON_CIRCLE_H

#include "power.h"

#define PI 3.141592653589793

/* Taylor's series in x^2. Up to pi / 2, seven terms leave errors below 1e-8. */
enum { CIRCLE_TERMS = 7 };
static const float cos_series[CIRCLE_TERMS] = {
    1, -1 / 2.0, 1 / 24.0, -1 / 720.0, 1 / 40320.0, -1 / 3628800.0, 1 / 479001600.0,
};
static const float sin_series[CIRCLE_TERMS] = {
    1, -1 / 6.0, 1 / 120.0, -1 / 5040.0, 1 / 362880.0, -1 / 39916800.0, 1 / 6227020800.0,
};

typedef struct {
    float32x4_t cos, sin;
} circle_point;

/* With angle = n * pi + x and |x| <= pi / 2, both change sign if n is odd. */
INLINE circle_point cos_and_sin(float32x4_t angle) {
    /* With the angle's sign, 2^23 keeps n's lowest bit up to n = 2^23; 1.5 * 2^23 only to half. */
    const float32x4_t rounder = vbslq_f32(vdupq_n_u32(0x80000000), angle, vdupq_n_f32(0x1p23f));
    const float32x4_t shifted = vfmaq_f32(rounder, angle, vdupq_n_f32((float)(1 / PI)));
    const float32x4_t n = vsubq_f32(shifted, rounder);
    float32x4_t x = vfmsq_f32(angle, n, vdupq_n_f32((float)PI));
    /* The clamp is for angles so large that float32 cannot tell their turns apart. */
    x = clamp(vfmsq_f32(x, n, vdupq_n_f32((float)(PI - (float)PI))), -1.6f, 1.6f);
    const uint32x4_t sign_bit = vshlq_n_u32(vreinterpretq_u32_f32(shifted), 31);
    const float32x4_t sign =
        vbslq_f32(vdupq_n_u32(0x80000000), vreinterpretq_f32_u32(sign_bit), vdupq_n_f32(1.0f));
    const float32x4_t square = vmulq_f32(x, x);
    return (circle_point){
        vmulq_f32(sign, polynomial(square, cos_series, CIRCLE_TERMS)),
        vmulq_f32(vmulq_f32(sign, x), polynomial(square, sin_series, CIRCLE_TERMS))};
}

#endif
