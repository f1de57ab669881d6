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

static inline bool activation_clamps(activation range) {
    return range.low > -__builtin_inff() || range.high < __builtin_inff();
}

#endif
