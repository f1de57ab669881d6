/* The validated arguments of local_response_norm. */
#ifndef COMMON_LOCAL_RESPONSE_NORM_ARGS_H
#define COMMON_LOCAL_RESPONSE_NORM_ARGS_H

#include "optest.h"
#include "shape.h"

/* Every mode and layout is a window over the middle axes of [outer, height, width, inner].
 * A one-dimensional window, across channels too, has a height of 1. */
typedef struct {
    const void *input;
    void *output;
    size_t outer, height, width, inner;
    size_t radius;
    float bias, coefficient, beta; /* x / (bias + coefficient * sum of squares)^beta */
} local_response_norm_args;

/* Returns why the case is invalid, or NULL. An empty tensor comes back with `outer` zero. */
const char *read_local_response_norm_args(const optest_call *call, local_response_norm_args *args);

typedef struct {
    size_t first, count;
} window;

/* The positions within `radius` of `centre` on an axis of this length. */
static inline window clip_window(size_t centre, size_t radius, size_t length) {
    const size_t before = min_size(radius, centre);
    const size_t after = min_size(radius, length - 1 - centre);
    return (window){centre - before, before + 1 + after};
}

#endif
