/* Local response normalisation, a line at a time, as padded_lines.h lays it out. */
#include "padded_lines.h"
#include "power.h"
#include "strip.h"

INLINE svfloat32_t divide_by_power(svbool_t active, svfloat32_t x, svfloat32_t base,
                                   const exponent *minus_beta, beta_kind kind) {
    if (kind == BETA_OTHER) return multiply_by_power(active, x, base, minus_beta);
    if (kind == BETA_ONE) return svdiv_x(active, x, base);
    const svfloat32_t root = svsqrt_x(active, base);
    if (kind == BETA_HALF) return svdiv_x(active, x, root);
    return svdiv_x(active, x, svmul_x(active, root, svsqrt_x(active, root)));
}

/* Each strip's rows are the lines of the window, of which there is at least one. */
INLINE void square_line(const line_plan *plan, size_t start, size_t lines, optest_dtype type) {
    for (size_t i = 0; i < plan->length; i += svcntw()) {
        const strip s = {start + i, lines, plan->length, plan->length - i};
        const svbool_t active = strip_lanes(s);
        const svfloat32_t first = load_row(plan->input, s, 0, type);
        svfloat32_t sums = svmul_x(active, first, first);
        for (size_t row = 1; row < lines; row++) {
            const svfloat32_t x = load_row(plan->input, s, row, type);
            sums = svmla_x(active, sums, x, x);
        }
        svst1(active, plan->squares + i, sums);
    }
}

/* Each strip's rows are the taps of the window, in the padded buffer. */
INLINE void normalize_line(const line_plan *plan, size_t start, beta_kind kind, optest_dtype type) {
    for (size_t i = 0; i < plan->length; i += svcntw()) {
        const strip taps = {i, plan->taps, plan->tap_stride, plan->length - i};
        const svbool_t active = strip_lanes(taps);
        const svfloat32_t sums = sum_columns(plan->padded, taps, OPTEST_FLOAT32);
        const svfloat32_t base = svmad_x(active, sums, svdup_f32(plan->coefficient), plan->bias);
        const svfloat32_t x = load(active, plan->input, start + i, type);
        const svfloat32_t y = divide_by_power(active, x, base, &plan->minus_beta, kind);
        store(active, plan->output, start + i, y, type);
    }
}

OPTEST_KERNEL(local_response_norm_f32, "local_response_norm", OPTEST_FLOAT32) {
    return local_response_norm(call, OPTEST_FLOAT32);
}

OPTEST_KERNEL(local_response_norm_f16, "local_response_norm", OPTEST_FLOAT16) {
    return local_response_norm(call, OPTEST_FLOAT16);
}
