/* A float32 tensor as lines along one axis, for operators that scale each line as a whole. */
#ifndef NEON_LINES_H
#define NEON_LINES_H

#include "strip.h"

/* `slices` matrices of `length` rows. Each column is a line, contiguous if it is the only one. */
typedef struct {
    const optest_tensor *input, *output;
    int32_t axis;
    size_t slices, length, columns;
} lines;

/* Returns why the case is invalid, or NULL. An empty tensor comes back as zero slices. */
static inline const char *read_lines(const optest_call *call, lines *l) {
    const optest_tensor *input = l->input = optest_input(call, "input");
    l->output = optest_output(call, "output");
    if (!input || !l->output || !same_type_and_shape(input, l->output)) {
        return "output must have the input's type and shape";
    }
    l->axis = optest_int(call, "axis");
    if (!resolve_axis(&l->axis, input->rank)) return "axis is out of range";
    l->slices = input->count ? shape_product(input, 0, l->axis) : 0;
    l->length = input->shape[l->axis];
    l->columns = shape_product(input, l->axis + 1, input->rank);
    return NULL;
}

static inline bool is_positive_and_finite(float x) { return x > 0.0f && x < __builtin_inff(); }

INLINE void scale_columns(const void *input, void *output, strip s, block factors) {
    for (size_t row = 0; row < s.rows; row++) {
        block x = load_row(input, s, row, OPTEST_FLOAT32);
        FOR_EACH_VECTOR(v, s) x.val[v] = vmulq_f32(x.val[v], factors.val[v]);
        store_row(output, s, row, x, OPTEST_FLOAT32);
    }
}

INLINE void scale_run(const void *input, void *output, run r, float32x4_t factor) {
    scale_columns(input, output, r.blocks, splat_block(factor));
    scale_columns(input, output, r.vectors, splat_block(factor));
    scale_columns(input, output, r.tail, splat_block(factor));
}

/* Calls `on_run(l, run, parameter)` for each contiguous line, or `on_strip(l, strip, parameter)`
 * for each group of strided ones. A macro, so that both inline with a constant strip width. */
#define FOR_EACH_LINE(l, on_run, on_strip, parameter)                                              \
    for (size_t slice = 0; slice < (l)->slices; slice++) {                                         \
        const size_t length = (l)->length, columns = (l)->columns;                                 \
        const size_t start = slice * length * columns;                                             \
        if (columns == 1) {                                                                        \
            on_run(l, split_run(start, length), parameter);                                        \
            continue;                                                                              \
        }                                                                                          \
        size_t c = 0;                                                                              \
        for (; c + BLOCK_LANES <= columns; c += BLOCK_LANES) {                                     \
            on_strip(l, wide_strip(start + c, length, columns), parameter);                        \
        }                                                                                          \
        for (; c < columns; c += LANES) {                                                          \
            on_strip(l, narrow_strip(start + c, length, columns, columns - c), parameter);         \
        }                                                                                          \
    }

#endif
