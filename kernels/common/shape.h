/* Questions that every kernel asks about shapes. */
#ifndef COMMON_SHAPE_H
#define COMMON_SHAPE_H

#include "optest.h"

static inline size_t min_size(size_t a, size_t b) { return a < b ? a : b; }

/* The product of the dimensions from `first` up to, but not including, `end`. */
static inline size_t shape_product(const optest_tensor *tensor, int first, int end) {
    size_t product = 1;
    for (int axis = first; axis < end; axis++) product *= tensor->shape[axis];
    return product;
}

static inline bool has_shape(const optest_tensor *tensor, int rank, const size_t *shape) {
    if (tensor->rank != rank) return false;
    for (int axis = 0; axis < rank; axis++) {
        if (tensor->shape[axis] != shape[axis]) return false;
    }
    return true;
}

static inline bool same_type_and_shape(const optest_tensor *a, const optest_tensor *b) {
    return a->dtype == b->dtype && has_shape(a, b->rank, b->shape);
}

/* Counts a negative axis from the end. False if it is out of range. */
static inline bool resolve_axis(int32_t *axis, int rank) {
    if (*axis < -rank || *axis >= rank) return false;
    if (*axis < 0) *axis += rank;
    return true;
}

#endif
