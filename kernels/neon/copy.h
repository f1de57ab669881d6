/* Copies and fills of float32 runs. Loads and stores keep every bit, also on Armv7. */
#ifndef NEON_COPY_H
#define NEON_COPY_H

#include "shape.h"
#include "vector.h"

static inline void copy_floats(float *to, const float *from, size_t count) {
    for (; count >= LANES; count -= LANES, from += LANES, to += LANES) {
        vst1q_f32(to, vld1q_f32(from));
    }
    if (count)
        store_lanes(to, 0, count, load_lanes(from, 0, count, OPTEST_FLOAT32), OPTEST_FLOAT32);
}

static inline void fill_floats(float *to, float value, size_t count) {
    const float32x4_t values = vdupq_n_f32(value);
    for (; count >= LANES; count -= LANES, to += LANES) vst1q_f32(to, values);
    if (count) store_lanes(to, 0, count, values, OPTEST_FLOAT32);
}

static inline bool is_float_tensor(const optest_tensor *tensor, int rank, const size_t *shape) {
    return tensor->dtype == OPTEST_FLOAT32 && has_shape(tensor, rank, shape);
}

#endif
