/* layer_norm, rms_norm and l2_normalization. Safe in place. */
#include "fold.h"
#include "lines.h"

/* Returns why the case is invalid, or NULL. */
static const char *read_norm_args(const optest_call *call, lines *l, float *epsilon) {
    *epsilon = optest_float(call, "epsilon");
    if (!is_positive_and_finite(*epsilon)) return "epsilon must be above 0 and finite";
    return read_lines(call, l);
}

/* layer_norm and rms_norm: a row spans the axis and all after it, so it is contiguous. */

typedef struct {
    const float *gamma, *beta; /* NULL if absent */
    float mean;
    float32x4_t scale;
} row_transform;

static bool read_parameter(const optest_call *call, const char *name, const lines *l,
                           const float **data) {
    const optest_tensor *parameter = optest_input(call, name), *input = l->input;
    *data = parameter ? parameter->data : NULL;
    return !parameter || (parameter->dtype == input->dtype &&
                          has_shape(parameter, input->rank - l->axis, input->shape + l->axis));
}

INLINE block load_or(const float *data, strip s, size_t row, float absent) {
    return data ? load_row(data, s, row, OPTEST_FLOAT32) : splat_block(vdupq_n_f32(absent));
}

INLINE void transform_columns(const float *input, float *output, strip s, row_transform t) {
    for (size_t row = 0; row < s.rows; row++) {
        block x = load_row(input, s, row, OPTEST_FLOAT32);
        const block gamma = load_or(t.gamma, s, row, 1.0f), beta = load_or(t.beta, s, row, 0.0f);
        FOR_EACH_VECTOR(v, s) {
            const float32x4_t centred = vsubq_f32(x.val[v], vdupq_n_f32(t.mean));
            x.val[v] = vfmaq_f32(beta.val[v], vmulq_f32(centred, t.scale), gamma.val[v]);
        }
        store_row(output, s, row, x, OPTEST_FLOAT32);
    }
}

/* The variance takes a pass of its own, because E[x^2] - E[x]^2 cancels when the mean is large. */
static optest_status normalize_rows(optest_call *call, bool subtract_mean) {
    lines l;
    float epsilon;
    const char *problem = read_norm_args(call, &l, &epsilon);
    if (problem) return optest_reject(call, problem);
    row_transform t;
    if (!read_parameter(call, "gamma", &l, &t.gamma) ||
        !read_parameter(call, "beta", &l, &t.beta)) {
        return optest_reject(call, "gamma and beta must have the type and shape of a row");
    }

    const size_t count = l.length * l.columns;
    const run r = split_run(0, count);
    for (size_t slice = 0; slice < l.slices; slice++) {
        const float *input = (const float *)l.input->data + slice * count;
        float *output = (float *)l.output->data + slice * count;
        t.mean = subtract_mean ? fold_run(FOLD_SUM, input, r, 0.0f) / (float)count : 0.0f;
        const float variance = fold_run(FOLD_SQUARES, input, r, t.mean) / (float)count;
        t.scale = divide_by_sqrt(vdupq_n_f32(1.0f), vdupq_n_f32(variance + epsilon));
        transform_columns(input, output, r.blocks, t);
        transform_columns(input, output, r.vectors, t);
        transform_columns(input, output, r.tail, t);
    }
    return OPTEST_OK;
}

OPTEST_KERNEL(layer_norm_f32, "layer_norm", OPTEST_FLOAT32) { return normalize_rows(call, true); }
OPTEST_KERNEL(rms_norm_f32, "rms_norm", OPTEST_FLOAT32) { return normalize_rows(call, false); }

/* l2_normalization: along one axis. */

INLINE float32x4_t inverse_norm(float32x4_t squares, float epsilon) {
    return divide(vdupq_n_f32(1.0f), vmaxq_f32(square_root(squares), vdupq_n_f32(epsilon)));
}

INLINE void l2_strip(const lines *l, strip s, float epsilon) {
    block factors = fold_columns(FOLD_SQUARES, l->input->data, s, 0.0f);
    FOR_EACH_VECTOR(v, s) factors.val[v] = inverse_norm(factors.val[v], epsilon);
    scale_columns(l->input->data, l->output->data, s, factors);
}

INLINE void l2_run(const lines *l, run r, float epsilon) {
    const float squares = fold_run(FOLD_SQUARES, l->input->data, r, 0.0f);
    scale_run(l->input->data, l->output->data, r, inverse_norm(vdupq_n_f32(squares), epsilon));
}

OPTEST_KERNEL(l2_normalization_f32, "l2_normalization", OPTEST_FLOAT32) {
    lines l;
    float epsilon;
    const char *problem = read_norm_args(call, &l, &epsilon);
    if (problem) return optest_reject(call, problem);
    FOR_EACH_LINE(&l, l2_run, l2_strip, epsilon)
    return OPTEST_OK;
}
