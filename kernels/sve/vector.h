/* float32 vectors of any length over float32 or float16 memory.
 *
 * Kernels are written once, as INLINE functions of a `type` that is constant at each call, so the
 * compiler makes one copy per type with no test left in it. float16 is only a storage format:
 * it is widened on loading and rounded once, on storing. */
#ifndef SVE_VECTOR_H
#define SVE_VECTOR_H

#include <arm_sve.h>

#include "inline.h"
#include "optest.h"

/* The first `count` lanes, or all of them if there are fewer. */
INLINE svbool_t first_lanes(size_t count) { return svwhilelt_b32_u64(0, count); }

/* `index` counts elements. Inactive lanes touch no memory. */
INLINE svfloat32_t load(svbool_t active, const void *data, size_t index, optest_dtype type) {
    if (type == OPTEST_FLOAT32) return svld1_f32(active, (const float *)data + index);
    /* The conversion reads the low half of each 32-bit lane, which is where this load puts it. */
    const svuint32_t bits = svld1uh_u32(active, (const uint16_t *)data + index);
    return svcvt_f32_f16_x(active, svreinterpret_f16_u32(bits));
}

INLINE svfloat32_t load_splat(const void *data, size_t index, optest_dtype type) {
    if (type == OPTEST_FLOAT32) return svdup_f32(((const float *)data)[index]);
    return svdup_f32((float)((const float16_t *)data)[index]);
}

INLINE void store(svbool_t active, void *data, size_t index, svfloat32_t x, optest_dtype type) {
    if (type == OPTEST_FLOAT32) {
        svst1_f32(active, (float *)data + index, x);
    } else {
        const svuint32_t bits = svreinterpret_u32_f16(svcvt_f16_f32_x(active, x));
        svst1h_u32(active, (uint16_t *)data + index, bits);
    }
}

/* svmax and svmin pass a NaN on, where svmaxnm and svminnm would replace it with the limit. */
INLINE svfloat32_t clamp(svbool_t active, svfloat32_t x, float low, float high) {
    return svmin_x(active, svmax_x(active, x, low), high);
}

/* The estimate is good to 8 bits, and each Newton step doubles that. */
INLINE svfloat32_t inverse_sqrt(svbool_t active, svfloat32_t x) {
    /* At 0 and infinity the estimate is exact, and a step would multiply the two. */
    const svbool_t inexact = svcmpne(svcmpne(active, x, 0.0f), x, __builtin_inff());
    svfloat32_t root = svrsqrte(x);
    root = svmul_m(inexact, root, svrsqrts(svmul_x(active, x, root), root));
    root = svmul_m(inexact, root, svrsqrts(svmul_x(active, x, root), root));
    return root;
}

#endif
