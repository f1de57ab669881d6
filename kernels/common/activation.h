/* A fused activation, which is always a clamp. */
#ifndef COMMON_ACTIVATION_H
#define COMMON_ACTIVATION_H

#include "optest.h"

typedef struct {
    float low, high; /* infinite where open */
} activation;

/* Returns why the attribute is invalid, or NULL. */
static inline const char *read_activation(const optest_call *call, activation *range) {
    const float *limits = optest_floats(call, "activation", NULL);
    *range = (activation){limits[0], limits[1]};
    return range->low <= range->high ? NULL : "activation must have low <= high";
}

typedef enum { CLAMP_NONE, CLAMP_LOW, CLAMP_BOTH } clamp_sides;

/* Clamping to an infinite limit changes nothing, so a kernel may leave it out. */
static inline clamp_sides sides_to_clamp(activation range) {
    if (range.high < __builtin_inff()) return CLAMP_BOTH;
    return range.low > -__builtin_inff() ? CLAMP_LOW : CLAMP_NONE;
}

#endif
