/* Strips: the one loop shape that serves both layouts.
 *
 * A strip is a few adjacent columns of a matrix, walked from top to bottom with everything that
 * belongs to those columns held in registers. With channels last, the columns are channels and the
 * rows are pixels. A contiguous run is a strip too, whose rows follow each other without a gap. */
#ifndef NEON_STRIP_H
#define NEON_STRIP_H

#include "shape.h"
#include "vector.h"

typedef struct {
    size_t start, rows, stride; /* row r begins at element start + r * stride */
    size_t lanes;               /* BLOCK_LANES, or one to four */
    int vectors;                /* constant at each use, so that loops over it unroll */
} strip;

#define FOR_EACH_VECTOR(v, s) UNROLLED for (int v = 0; v < BLOCK_VECTORS; v++) if (v < (s).vectors)

INLINE strip wide_strip(size_t start, size_t rows, size_t stride) {
    return (strip){start, rows, stride, BLOCK_LANES, BLOCK_VECTORS};
}

/* One vector wide, or less if fewer columns are left. */
INLINE strip narrow_strip(size_t start, size_t rows, size_t stride, size_t columns_left) {
    return (strip){start, rows, stride, min_size(columns_left, LANES), 1};
}

/* A contiguous run as whole blocks, then whole vectors, then a last partial vector, if any. */
typedef struct {
    strip blocks, vectors, tail;
} run;

INLINE run split_run(size_t start, size_t count) {
    const size_t after_blocks = count % BLOCK_LANES, after_vectors = count % LANES;
    const size_t end = start + count;
    return (run){
        .blocks = wide_strip(start, count / BLOCK_LANES, BLOCK_LANES),
        .vectors = narrow_strip(end - after_blocks, after_blocks / LANES, LANES, LANES),
        .tail = narrow_strip(end - after_vectors, after_vectors != 0, LANES, after_vectors),
    };
}

INLINE block load_row(const void *data, strip s, size_t row, optest_dtype type) {
    return load_block(data, s.start + row * s.stride, s.lanes, type);
}

INLINE void store_row(void *data, strip s, size_t row, block x, optest_dtype type) {
    store_block(data, s.start + row * s.stride, s.lanes, x, type);
}

INLINE block sum_columns(const void *data, strip s, optest_dtype type) {
    block sums = splat_block(vdupq_n_f32(0.0f));
    for (size_t row = 0; row < s.rows; row++) {
        const block x = load_row(data, s, row, type);
        FOR_EACH_VECTOR(v, s) sums.val[v] = vaddq_f32(sums.val[v], x.val[v]);
    }
    return sums;
}

/* Adds up the column sums of a run's three strips. */
INLINE float run_total(run r, block blocks, block vectors, block tail) {
    const float32x4_t low = vaddq_f32(blocks.val[0], blocks.val[1]);
    const float32x4_t high = vaddq_f32(blocks.val[2], blocks.val[3]);
    const float32x4_t rest = vaddq_f32(vectors.val[0], keep_lanes(tail.val[0], r.tail.lanes));
    return sum_lanes(vaddq_f32(vaddq_f32(low, high), rest));
}

INLINE float sum_run(const void *data, run r, optest_dtype type) {
    const block blocks = sum_columns(data, r.blocks, type);
    const block vectors = sum_columns(data, r.vectors, type);
    const block tail = sum_columns(data, r.tail, type);
    return run_total(r, blocks, vectors, tail);
}

#endif
