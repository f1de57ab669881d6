/* float32 vectors over float32 or float16 memory, on AArch64 and on Armv7 with VFPv4.
 *
 * Kernels are written once, as INLINE functions of a `type` that is constant at each call, so the
 * compiler makes one copy per type with no test left in it. float16 is only a storage format:
 * it is widened on loading and rounded once, on storing. */
#ifndef NEON_VECTOR_H
#define NEON_VECTOR_H

#include <arm_neon.h>

#include "inline.h"
#include "optest.h"

#define UNROLLED _Pragma("GCC unroll 8")
#define UNROLLED_TWICE _Pragma("GCC unroll 2")

/* Moves a pointer on, and hides that from the optimiser. It then folds the step into the load
 * before it, where it would otherwise spend instructions on making every address from one counter.
 */
#define STEP(pointer, count)                                                                       \
    do {                                                                                           \
        (pointer) += (count);                                                                      \
        __asm__("" : "+r"(pointer));                                                               \
    } while (0)

enum { LANES = 4, BLOCK_VECTORS = 4, BLOCK_LANES = BLOCK_VECTORS * LANES };

/* Four vectors: a cache line of float32, and enough independent work to hide latency. */
typedef float32x4x4_t block;

INLINE block splat_block(float32x4_t x) { return (block){{x, x, x, x}}; }

/* Memory. `index` counts elements, and nothing outside the elements named is touched. */

INLINE float32x4_t widen(uint16x4_t bits) { return vcvt_f32_f16(vreinterpret_f16_u16(bits)); }
INLINE uint16x4_t narrow(float32x4_t x) { return vreinterpret_u16_f16(vcvt_f16_f32(x)); }

INLINE float32x4_t load_splat(const void *data, size_t index, optest_dtype type) {
    if (type == OPTEST_FLOAT16) return widen(vld1_dup_u16((const uint16_t *)data + index));
    return vld1q_dup_f32((const float *)data + index);
}

/* Loads one to four elements. The other lanes are zero. */
INLINE float32x4_t load_lanes(const void *data, size_t index, size_t lanes, optest_dtype type) {
    if (type == OPTEST_FLOAT16) {
        const uint16_t *from = (const uint16_t *)data + index;
        if (lanes == LANES) return widen(vld1_u16(from));
        uint16x4_t bits = vld1_lane_u16(from, vdup_n_u16(0), 0);
        if (lanes > 1) bits = vld1_lane_u16(from + 1, bits, 1);
        if (lanes > 2) bits = vld1_lane_u16(from + 2, bits, 2);
        return widen(bits);
    }
    const float *from = (const float *)data + index;
    if (lanes == LANES) return vld1q_f32(from);
    float32x4_t x = vld1q_lane_f32(from, vdupq_n_f32(0.0f), 0);
    if (lanes > 1) x = vld1q_lane_f32(from + 1, x, 1);
    if (lanes > 2) x = vld1q_lane_f32(from + 2, x, 2);
    return x;
}

INLINE void store_lanes(void *data, size_t index, size_t lanes, float32x4_t x, optest_dtype type) {
    if (type == OPTEST_FLOAT16) {
        uint16_t *to = (uint16_t *)data + index;
        const uint16x4_t bits = narrow(x);
        if (lanes == LANES) {
            vst1_u16(to, bits);
        } else {
            vst1_lane_u16(to, bits, 0);
            if (lanes > 1) vst1_lane_u16(to + 1, bits, 1);
            if (lanes > 2) vst1_lane_u16(to + 2, bits, 2);
        }
        return;
    }
    float *to = (float *)data + index;
    if (lanes == LANES) {
        vst1q_f32(to, x);
    } else {
        vst1q_lane_f32(to, x, 0);
        if (lanes > 1) vst1q_lane_f32(to + 1, x, 1);
        if (lanes > 2) vst1q_lane_f32(to + 2, x, 2);
    }
}

/* Loads `lanes` elements: a whole block, or one to four into its first vector. */
INLINE block load_block(const void *data, size_t index, size_t lanes, optest_dtype type) {
    if (lanes <= LANES) return splat_block(load_lanes(data, index, lanes, type));
#ifdef __aarch64__
    if (type == OPTEST_FLOAT32) return vld1q_f32_x4((const float *)data + index);
#endif
    block x;
    UNROLLED for (int v = 0; v < BLOCK_VECTORS; v++) {
        x.val[v] = load_lanes(data, index + v * LANES, LANES, type);
    }
    return x;
}

INLINE void store_block(void *data, size_t index, size_t lanes, block x, optest_dtype type) {
    if (lanes <= LANES) {
        store_lanes(data, index, lanes, x.val[0], type);
        return;
    }
#ifdef __aarch64__
    if (type == OPTEST_FLOAT32) {
        vst1q_f32_x4((float *)data + index, x);
        return;
    }
#endif
    UNROLLED for (int v = 0; v < BLOCK_VECTORS; v++) {
        store_lanes(data, index + v * LANES, LANES, x.val[v], type);
    }
}

/* Arithmetic. */

/* sums + a * b in the first `lanes` lanes at least. For one or two it is a narrower instruction,
 * which an emulator runs in less time. */
INLINE float32x4_t multiply_add_lanes(float32x4_t sums, float32x4_t a, float32x4_t b,
                                      size_t lanes) {
    if (lanes > 2) return vfmaq_f32(sums, a, b);
    if (lanes == 1) return vdupq_n_f32(__builtin_fmaf(a[0], b[0], sums[0]));
    const float32x2_t low = vfma_f32(vget_low_f32(sums), vget_low_f32(a), vget_low_f32(b));
    return vcombine_f32(low, low);
}

/* Passes a NaN on. */
INLINE float32x4_t clamp(float32x4_t x, float low, float high) {
    return vminq_f32(vmaxq_f32(x, vdupq_n_f32(low)), vdupq_n_f32(high));
}

/* Zeroes all but the first `lanes` lanes, whatever they hold. */
INLINE float32x4_t keep_lanes(float32x4_t x, size_t lanes) {
    const uint32x4_t position = {0, 1, 2, 3};
    return vbslq_f32(vcltq_u32(position, vdupq_n_u32((uint32_t)lanes)), x, vdupq_n_f32(0.0f));
}

#ifdef __aarch64__

INLINE float sum_lanes(float32x4_t x) { return vaddvq_f32(x); }
INLINE bool any_lane(uint32x4_t mask) { return vmaxvq_u32(mask) != 0; }
INLINE float32x4_t divide(float32x4_t a, float32x4_t b) { return vdivq_f32(a, b); }
INLINE float32x4_t square_root(float32x4_t x) { return vsqrtq_f32(x); }
INLINE float32x4_t divide_by_sqrt(float32x4_t a, float32x4_t b) {
    return vdivq_f32(a, vsqrtq_f32(b));
}

#else

INLINE float sum_lanes(float32x4_t x) {
    const float32x2_t pair = vadd_f32(vget_low_f32(x), vget_high_f32(x));
    return vget_lane_f32(vpadd_f32(pair, pair), 0);
}

INLINE bool any_lane(uint32x4_t mask) {
    const uint32x2_t pair = vorr_u32(vget_low_u32(mask), vget_high_u32(mask));
    return vget_lane_u32(vpmax_u32(pair, pair), 0) != 0;
}

/* Estimates are good to 8 bits, and each Newton step doubles that. */
INLINE float32x4_t divide(float32x4_t a, float32x4_t b) {
    float32x4_t inverse = vrecpeq_f32(b);
    inverse = vmulq_f32(inverse, vrecpsq_f32(b, inverse));
    inverse = vmulq_f32(inverse, vrecpsq_f32(b, inverse));
    return vmulq_f32(a, inverse);
}

INLINE uint32x4_t is_zero_or_infinity(float32x4_t x) {
    return vorrq_u32(vceqq_f32(x, vdupq_n_f32(0.0f)), vceqq_f32(x, vdupq_n_f32(__builtin_inff())));
}

INLINE float32x4_t inverse_sqrt(float32x4_t x) {
    const float32x4_t estimate = vrsqrteq_f32(x);
    float32x4_t root = estimate;
    root = vmulq_f32(root, vrsqrtsq_f32(vmulq_f32(x, root), root));
    root = vmulq_f32(root, vrsqrtsq_f32(vmulq_f32(x, root), root));
    /* At 0 and infinity the estimate is exact, and a step would multiply the two. */
    return vbslq_f32(is_zero_or_infinity(x), estimate, root);
}

INLINE float32x4_t square_root(float32x4_t x) {
    return vbslq_f32(is_zero_or_infinity(x), x, vmulq_f32(x, inverse_sqrt(x)));
}

INLINE float32x4_t divide_by_sqrt(float32x4_t a, float32x4_t b) {
    return vmulq_f32(a, inverse_sqrt(b));
}

#endif

#endif
