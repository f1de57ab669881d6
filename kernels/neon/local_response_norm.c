/* Local response normalisation, a line at a time, as padded_lines.h lays it out. */
#include "padded_lines.h"
#include "power.h"
#include "strip.h"

INLINE float32x4_t divide_by_power(float32x4_t x, float32x4_t base, const exponent *minus_beta,
                                   beta_kind kind) {
    switch (kind) {
    case BETA_HALF: return divide_by_sqrt(x, base);
    case BETA_THREE_QUARTERS: return divide_by_sqrt(divide_by_sqrt(x, base), square_root(base));
    case BETA_ONE: return divide(x, base);
    default: return multiply_by_power(x, base, minus_beta);
    }
}

/* The strip's rows are the lines of the window, of which there is at least one. */
INLINE void store_squares(const line_plan *plan, strip s, size_t position, optest_dtype type) {
    block sums = load_row(plan->input, s, 0, type);
    FOR_EACH_VECTOR(v, s) sums.val[v] = vmulq_f32(sums.val[v], sums.val[v]);
    for (size_t row = 1; row < s.rows; row++) {
        const block x = load_row(plan->input, s, row, type);
        FOR_EACH_VECTOR(v, s) sums.val[v] = vfmaq_f32(sums.val[v], x.val[v], x.val[v]);
    }
    store_block(plan->squares, position, s.lanes, sums, OPTEST_FLOAT32);
}

INLINE void square_line(const line_plan *plan, size_t start, size_t lines, optest_dtype type) {
    const size_t length = plan->length;
    size_t i = 0;
    for (; i + BLOCK_LANES <= length; i += BLOCK_LANES) {
        store_squares(plan, wide_strip(start + i, lines, length), i, type);
    }
    for (; i < length; i += LANES) {
        store_squares(plan, narrow_strip(start + i, lines, length, length - i), i, type);
    }
}

/* The strip's rows are the taps of the window, in the padded buffer. */
INLINE void normalize_lanes(const line_plan *plan, strip taps, size_t index, beta_kind kind,
                            optest_dtype type) {
    const block sums = sum_columns(plan->padded, taps, OPTEST_FLOAT32);
    const float32x4_t bias = vdupq_n_f32(plan->bias), coefficient = vdupq_n_f32(plan->coefficient);
    block x = load_block(plan->input, index, taps.lanes, type);
    FOR_EACH_VECTOR(v, taps) {
        const float32x4_t base = vfmaq_f32(bias, sums.val[v], coefficient);
        x.val[v] = divide_by_power(x.val[v], base, &plan->minus_beta, kind);
    }
    store_block(plan->output, index, taps.lanes, x, type);
}

INLINE void normalize_line(const line_plan *plan, size_t start, beta_kind kind, optest_dtype type) {
    const size_t length = plan->length, taps = plan->taps, stride = plan->tap_stride;
    size_t i = 0;
    for (; i + BLOCK_LANES <= length; i += BLOCK_LANES) {
        normalize_lanes(plan, wide_strip(i, taps, stride), start + i, kind, type);
    }
    for (; i < length; i += LANES) {
        normalize_lanes(plan, narrow_strip(i, taps, stride, length - i), start + i, kind, type);
    }
}

OPTEST_KERNEL(local_response_norm_f32, "local_response_norm", OPTEST_FLOAT32) {
    return local_response_norm(call, OPTEST_FLOAT32);
}

OPTEST_KERNEL(local_response_norm_f16, "local_response_norm", OPTEST_FLOAT16) {
    return local_response_norm(call, OPTEST_FLOAT16);
}
