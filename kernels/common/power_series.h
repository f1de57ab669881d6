/* What a vector x^y needs on any instruction set: series for log2 and exp2, and special values. */
#ifndef COMMON_POWER_SERIES_H
#define COMMON_POWER_SERIES_H

#include <stdbool.h>
#include <stdint.h>

#define LN2 0.6931471805599453
#define SQRT_HALF_BITS 0x3f3504f3
#define MANTISSA_BITS 23

/* log2(m) = 2 / ln 2 * (s + s^3 / 3 + s^5 / 5 + ...), where s = (m - 1) / (m + 1).
 * For m in [sqrt(1/2), sqrt(2)], |s| < 0.172 and five terms leave a relative error of 2e-9. */
enum { LOG2_TERMS = 5 };
static const float log2_series[LOG2_TERMS] = {
    2 / LN2, 2 / (3 * LN2), 2 / (5 * LN2), 2 / (7 * LN2), 2 / (9 * LN2),
};

/* 2^r is the sum of (r ln 2)^k / k!. For |r| <= 1/2, eight terms leave a relative error of 8e-9. */
enum { EXP2_TERMS = 8 };
static const float exp2_series[EXP2_TERMS] = {
    1.0f,
    6.931471806e-1f,
    2.402265070e-1f,
    5.550410866e-2f,
    9.618129108e-3f,
    1.333355815e-3f,
    1.540353039e-4f,
    1.525273380e-5f,
};

/* An exponent, and its powers of the bases that have no finite logarithm, as C's pow has them. */
typedef struct {
    float value;
    float of_zero, of_infinity, of_minus_infinity, of_nan, of_minus_one;
} exponent;

static inline exponent describe_exponent(float y) {
    const float infinity = __builtin_inff(), nan = __builtin_nanf("");
    if (y == 0.0f) return (exponent){y, 1.0f, 1.0f, 1.0f, 1.0f, 1.0f};
    /* From 2^24 up, every float is an even integer. */
    const bool huge = !(__builtin_fabsf(y) < 0x1p24f);
    const bool integer = huge || (float)(int32_t)y == y;
    const bool odd = !huge && (int32_t)y % 2 != 0;
    const float of_infinity = y > 0.0f ? infinity : 0.0f;
    return (exponent){
        .value = y,
        .of_zero = y > 0.0f ? 0.0f : infinity,
        .of_infinity = of_infinity,
        .of_minus_infinity = odd ? -of_infinity : of_infinity,
        .of_nan = nan,
        .of_minus_one = integer ? (odd ? -1.0f : 1.0f) : nan,
    };
}

#endif
