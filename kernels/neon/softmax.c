/* Softmax in three passes: the maximum, the exponentials with their sum, and the scaling. With the
 * maximum taken off, no exponential overflows and the sum is at least 1. Safe in place. */
#include "exponential.h"
#include "fold.h"
#include "lines.h"

/* Writes exp(beta * (x - peak)) to the output, and returns its column sums. */
INLINE block exponentiate(const lines *l, strip s, block peak, float beta) {
    const void *input = l->input->data;
    void *output = l->output->data;
    block sums = splat_block(vdupq_n_f32(0.0f));
    for (size_t row = 0; row < s.rows; row++) {
        block x = load_row(input, s, row, OPTEST_FLOAT32);
        FOR_EACH_VECTOR(v, s) {
            x.val[v] = exp_nonpositive(vmulq_n_f32(vsubq_f32(x.val[v], peak.val[v]), beta));
            sums.val[v] = vaddq_f32(sums.val[v], x.val[v]);
        }
        store_row(output, s, row, x, OPTEST_FLOAT32);
    }
    return sums;
}

INLINE float32x4_t reciprocal(float32x4_t x) { return divide(vdupq_n_f32(1.0f), x); }

INLINE void softmax_strip(const lines *l, strip s, float beta) {
    block factors = exponentiate(l, s, fold_columns(FOLD_MAX, l->input->data, s, 0.0f), beta);
    FOR_EACH_VECTOR(v, s) factors.val[v] = reciprocal(factors.val[v]);
    scale_columns(l->output->data, l->output->data, s, factors);
}

INLINE void softmax_run(const lines *l, run r, float beta) {
    const block peak = splat_block(vdupq_n_f32(fold_run(FOLD_MAX, l->input->data, r, 0.0f)));
    const block blocks = exponentiate(l, r.blocks, peak, beta);
    const block vectors = exponentiate(l, r.vectors, peak, beta);
    const block tail = exponentiate(l, r.tail, peak, beta);
    const float total = run_total(r, blocks, vectors, tail);
    scale_run(l->output->data, l->output->data, r, reciprocal(vdupq_n_f32(total)));
}

OPTEST_KERNEL(softmax_f32, "softmax", OPTEST_FLOAT32) {
    lines l;
    const char *problem = read_lines(call, &l);
    if (problem) return optest_reject(call, problem);
    const float beta = optest_float(call, "beta");
    if (!is_positive_and_finite(beta))
        return optest_reject(call, "beta must be above 0 and finite");
    FOR_EACH_LINE(&l, softmax_run, softmax_strip, beta)
    return OPTEST_OK;
}
