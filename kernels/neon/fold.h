/* Sums, sums of squares, maxima and minima of float32 strips and runs. All pass a NaN on. */
#ifndef NEON_FOLD_H
#define NEON_FOLD_H

#include "strip.h"

typedef enum { FOLD_SUM, FOLD_SQUARES, FOLD_MAX, FOLD_MIN } fold;

INLINE float fold_identity(fold f) {
    return f == FOLD_MAX ? -__builtin_inff() : f == FOLD_MIN ? __builtin_inff() : 0.0f;
}

/* Combines two partial results. */
INLINE float32x4_t merge(fold f, float32x4_t a, float32x4_t b) {
    return f == FOLD_MAX ? vmaxq_f32(a, b) : f == FOLD_MIN ? vminq_f32(a, b) : vaddq_f32(a, b);
}

/* Squares are those of the deviations from `centre`. The other folds ignore it. */
INLINE block fold_columns(fold f, const void *data, strip s, float centre) {
    block folded = splat_block(vdupq_n_f32(fold_identity(f)));
    for (size_t row = 0; row < s.rows; row++) {
        const block x = load_row(data, s, row, OPTEST_FLOAT32);
        FOR_EACH_VECTOR(v, s) {
            const float32x4_t deviation = vsubq_f32(x.val[v], vdupq_n_f32(centre));
            folded.val[v] = f == FOLD_SQUARES ? vfmaq_f32(folded.val[v], deviation, deviation)
                                              : merge(f, folded.val[v], x.val[v]);
        }
    }
    return folded;
}

INLINE float fold_run(fold f, const void *data, run r, float centre) {
    const block blocks = fold_columns(f, data, r.blocks, centre);
    const block vectors = fold_columns(f, data, r.vectors, centre);
    const block tail = fold_columns(f, data, r.tail, centre);

    /* The tail's spare lanes hold zeros, which are not data. */
    const uint32x4_t position = {0, 1, 2, 3};
    const uint32x4_t is_data = vcltq_u32(position, vdupq_n_u32((uint32_t)r.tail.lanes));
    float32x4_t all = vbslq_f32(is_data, tail.val[0], vdupq_n_f32(fold_identity(f)));
    all = merge(f, all, vectors.val[0]);
    FOR_EACH_VECTOR(v, r.blocks) all = merge(f, all, blocks.val[v]);
    all = merge(f, all, vextq_f32(all, all, 2));
    return vgetq_lane_f32(merge(f, all, vrev64q_f32(all)), 0);
}

#endif
