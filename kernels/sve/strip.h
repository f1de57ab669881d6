/* Strips: the one loop shape that serves both layouts.
 *
 * A strip is up to a vector of adjacent columns of a matrix, walked from top to bottom under one
 * predicate. With channels last, the columns are channels and the rows are pixels. A contiguous
 * run is a strip too, whose rows follow each other without a gap. */
#ifndef SVE_STRIP_H
#define SVE_STRIP_H

#include "vector.h"

typedef struct {
    size_t start, rows, stride; /* row r begins at element start + r * stride */
    size_t columns_left;        /* the strip takes as many of them as a vector holds */
} strip;

/* A contiguous run as whole vectors, then a partial one, which may have no active lane. */
typedef struct {
    strip body, tail;
} run;

INLINE run split_run(size_t start, size_t count) {
    const size_t lanes = svcntw(), rows = count / lanes, whole = rows * lanes;
    return (run){
        .body = {start, rows, lanes, lanes},
        .tail = {start + whole, 1, lanes, count - whole},
    };
}

INLINE svbool_t strip_lanes(strip s) { return first_lanes(s.columns_left); }

INLINE svfloat32_t load_row(const void *data, strip s, size_t row, optest_dtype type) {
    return load(strip_lanes(s), data, s.start + row * s.stride, type);
}

/* Inactive lanes come back as zero. Two sums, so that an addition need not wait for the last. */
INLINE svfloat32_t sum_columns(const void *data, strip s, optest_dtype type) {
    const svbool_t active = strip_lanes(s);
    svfloat32_t even = svdup_f32(0.0f), odd = svdup_f32(0.0f);
    for (size_t pair = 0; pair < s.rows / 2; pair++) {
        even = svadd_m(active, even, load_row(data, s, 2 * pair, type));
        odd = svadd_m(active, odd, load_row(data, s, 2 * pair + 1, type));
    }
    if (s.rows % 2) even = svadd_m(active, even, load_row(data, s, s.rows - 1, type));
    return svadd_m(active, even, odd);
}

INLINE float sum_run(const void *data, run r, optest_dtype type) {
    const svfloat32_t body = sum_columns(data, r.body, type);
    const svfloat32_t tail = sum_columns(data, r.tail, type);
    return svaddv(svptrue_b32(), svadd_x(svptrue_b32(), body, tail));
}

#endif
