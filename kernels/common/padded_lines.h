/* How vector kernels lay out local_response_norm: a line of [width, inner] elements at a time.
 *
 * The line's squares, summed over the window's height, go to a buffer with zeros on both sides.
 * Each window is then a few loads at a fixed stride, with no edge cases in any mode or layout.
 * Windows are summed afresh: a sliding sum would keep the rounding error of an outlier, or a NaN,
 * after it has left the window. */
#ifndef COMMON_PADDED_LINES_H
#define COMMON_PADDED_LINES_H

#include "inline.h"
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

/* The file that includes this defines these two. */
INLINE void square_line(const line_plan *plan, size_t start, size_t lines, optest_dtype type);
INLINE void normalize_line(const line_plan *plan, size_t start, beta_kind kind, optest_dtype type);

INLINE void normalize_lines(const local_response_norm_args *args, const line_plan *plan,
                            beta_kind kind, optest_dtype type) {
    for (size_t top = 0; top < args->outer * args->height; top += args->height) {
        for (size_t y = 0; y < args->height; y++) {
            const window lines = clip_window(y, args->radius, args->height);
            square_line(plan, (top + lines.first) * plan->length, lines.count, type);
            normalize_line(plan, (top + y) * plan->length, kind, type);
        }
    }
}

INLINE optest_status local_response_norm(optest_call *call, optest_dtype type) {
    local_response_norm_args args;
    const char *problem = read_local_response_norm_args(call, &args);
    if (problem) return optest_reject(call, problem);
    if (args.outer == 0) return OPTEST_OK;

    const line_plan plan = plan_lines(call, &args);
    if (args.beta == 0.5f) {
        normalize_lines(&args, &plan, BETA_HALF, type);
    } else if (args.beta == 0.75f) {
        normalize_lines(&args, &plan, BETA_THREE_QUARTERS, type);
    } else if (args.beta == 1.0f) {
        normalize_lines(&args, &plan, BETA_ONE, type);
    } else {
        normalize_lines(&args, &plan, BETA_OTHER, type);
    }
    return OPTEST_OK;
}

#endif
