/* How vector kernels lay out local_response_norm: a line of [width, inner] elements at a time.
 *
 * The line's squares, summed over the window's height, go to a buffer with zeros on both sides.
 * Each window is then a few loads at a fixed stride, with no edge cases in any mode or layout.
 * Windows are summed afresh: a sliding sum would keep the rounding error of an outlier, or a NaN,
 * after it has left the window. */
#ifndef COMMON_PADDED_LINES_H
#define COMMON_PADDED_LINES_H

#include "local_response_norm_args.h"
#include "power_series.h"

/* The usual values of beta need only square roots. */
typedef enum { BETA_HALF, BETA_THREE_QUARTERS, BETA_ONE, BETA_OTHER } beta_kind;

typedef struct {
    const void *input;
    void *output;
    float *padded;  /* zeros, `squares`, zeros */
    float *squares; /* of one line */
    size_t length;  /* of a line */
    size_t taps, tap_stride;
    float bias, coefficient;
    exponent minus_beta;
} line_plan;

/* For a tensor that is not empty. */
static inline line_plan plan_lines(optest_call *call, const local_response_norm_args *args) {
    /* Taps further out than this would only ever see padding. */
    const size_t radius = min_size(args->radius, args->width - 1);
    const size_t length = args->width * args->inner, margin = radius * args->inner;
    float *padded = optest_scratch(call, (length + 2 * margin) * sizeof *padded);
    for (size_t i = 0; i < margin; i++) padded[i] = 0.0f;
    for (size_t i = 0; i < margin; i++) padded[margin + length + i] = 0.0f;
    return (line_plan){
        .input = args->input,
        .output = args->output,
        .padded = padded,
        .squares = padded + margin,
        .length = length,
        .taps = 2 * radius + 1,
        .tap_stride = args->inner,
        .bias = args->bias,
        .coefficient = args->coefficient,
        .minus_beta = describe_exponent(-args->beta),
    };
}

#endif
