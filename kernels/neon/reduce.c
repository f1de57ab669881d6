/* reduce_sum, reduce_max and reduce_min over any axes.
 *
 * The output starts as the fold's identity. Neighbouring axes that are all reduced, or all kept,
 * act as one, so the innermost two make a matrix whose rows or columns are folded into it. */
#include "fold.h"
#include "walk.h"

/* Returns why the case is invalid, or NULL. In the walk, a is the input and b the output. */
static const char *plan_reduction(const optest_call *call, const optest_tensor *input,
                                  const optest_tensor *output, walk *w) {
    if (!input || !output || output->dtype != input->dtype) return "output must be like input";
    bool reduced[OPTEST_MAX_RANK] = {false};
    size_t count;
    for (const int32_t *axes = optest_ints(call, "axes", &count); count--;) {
        int32_t axis = axes[count];
        if (!resolve_axis(&axis, input->rank)) return "axis is out of range";
        reduced[axis] = true;
    }

    const bool keep_dims = optest_int(call, "keep_dims");
    size_t shape[OPTEST_MAX_RANK], stride = 1;
    int first = OPTEST_MAX_RANK;
    for (int axis = input->rank - 1; axis >= 0; axis--) {
        const size_t length = input->shape[axis], kept = reduced[axis] ? 1 : length;
        add_axis(w, length, input->strides[axis], reduced[axis] ? 0 : stride);
        stride *= kept;
        if (keep_dims || !reduced[axis]) shape[--first] = kept;
    }
    const bool fits = has_shape(output, OPTEST_MAX_RANK - first, shape + first);
    return fits ? NULL : "output must have the reduced shape";
}

INLINE void fold_strip_into(fold f, const float *input, strip s, float *output) {
    const block folded = fold_columns(f, input, s, 0.0f);
    block all = load_row(output, s, 0, OPTEST_FLOAT32);
    FOR_EACH_VECTOR(v, s) all.val[v] = merge(f, all.val[v], folded.val[v]);
    store_row(output, s, 0, all, OPTEST_FLOAT32);
}

INLINE void fold_each_column(fold f, const float *input, size_t rows, size_t width, float *output) {
    size_t c = 0;
    for (; c + BLOCK_LANES <= width; c += BLOCK_LANES) {
        fold_strip_into(f, input, wide_strip(c, rows, width), output);
    }
    for (; c < width; c += LANES) {
        fold_strip_into(f, input, narrow_strip(c, rows, width, width - c), output);
    }
}

INLINE void fold_each_row(fold f, const float *input, size_t rows, size_t width, float *output) {
    for (size_t row = 0; row < rows; row++) {
        const float folded = fold_run(f, input, split_run(row * width, width), 0.0f);
        vst1q_lane_f32(output + row, merge(f, vld1q_dup_f32(output + row), vdupq_n_f32(folded)), 0);
    }
}

INLINE optest_status reduce(optest_call *call, fold f) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    walk w = {0};
    const char *problem = plan_reduction(call, input, output, &w);
    if (problem) return optest_reject(call, problem);

    const float *from = input->data;
    float *to = output->data;
    for (size_t i = 0, count = output->count; i < count; i++) to[i] = fold_identity(f);
    if (input->count == 0) return OPTEST_OK;
    const walk_axis inner = take_axis(&w, 0), outer = take_axis(&w, 0);
    do {
        if (inner.b == 0) {
            fold_each_row(f, from + w.a, outer.length, inner.length, to + w.b);
        } else {
            fold_each_column(f, from + w.a, outer.length, inner.length, to + w.b);
        }
    } while (advance(&w));
    return OPTEST_OK;
}

OPTEST_KERNEL(reduce_sum_f32, "reduce_sum", OPTEST_FLOAT32) { return reduce(call, FOLD_SUM); }
OPTEST_KERNEL(reduce_max_f32, "reduce_max", OPTEST_FLOAT32) { return reduce(call, FOLD_MAX); }
OPTEST_KERNEL(reduce_min_f32, "reduce_min", OPTEST_FLOAT32) { return reduce(call, FOLD_MIN); }
