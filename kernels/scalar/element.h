/* float32 and float16 elements, read and written as float, with no need for a _Float16 type. */
#ifndef SCALAR_ELEMENT_H
#define SCALAR_ELEMENT_H

#include <math.h>

#include "optest.h"

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, HALF_ONE_ULPS = 1 << 10 };

static inline float half_to_float(uint16_t bits) {
    const int exponent = (bits & HALF_INFINITY) / HALF_ONE_ULPS, fraction = bits % HALF_ONE_ULPS;
    float size;
    if (exponent == 0) {
        size = (float)fraction * 0x1p-24f;
    } else if (exponent == 31) {
        size = fraction ? NAN : INFINITY;
    } else {
        size = (float)(HALF_ONE_ULPS + fraction) * 0x1p-25f * (float)(1 << exponent);
    }
    return bits & HALF_SIGN ? -size : size;
}

/* Rounds to nearest, ties to even. */
static inline uint16_t float_to_half(float x) {
    if (isnan(x)) return HALF_NAN;
    const int sign = signbit(x) ? HALF_SIGN : 0;
    const float size = fabsf(x);
    if (size >= 0x1p16f) return (uint16_t)(sign | HALF_INFINITY);
    /* Subnormals are spaced like the lowest binade. Rounding up carries into the exponent. */
    const int exponent = size < 0x1p-14f ? -14 : ilogbf(size);
    const int ulps = (int)rintf(ldexpf(size, 10 - exponent));
    return (uint16_t)(sign | ((exponent + 14) * HALF_ONE_ULPS + ulps));
}

static inline float load_element(const void *data, size_t index, optest_dtype type) {
    if (type == OPTEST_FLOAT16) return half_to_float(((const uint16_t *)data)[index]);
    return ((const float *)data)[index];
}

static inline void store_element(void *data, size_t index, float x, optest_dtype type) {
    if (type == OPTEST_FLOAT16) {
        ((uint16_t *)data)[index] = float_to_half(x);
    } else {
        ((float *)data)[index] = x;
    }
}

#endif
