/* transpose, and space_to_depth and depth_to_space, which are transposes of six axes. */
#include "copy.h"
#include "walk.h"

/* Four rows of four, `from_stride` apart, become four rows `to_stride` apart. */
INLINE void transpose_tile(float *to, size_t to_stride, const float *from, size_t from_stride) {
    const float32x4x2_t top = vtrnq_f32(vld1q_f32(from), vld1q_f32(from + from_stride));
    const float32x4x2_t bottom =
        vtrnq_f32(vld1q_f32(from + 2 * from_stride), vld1q_f32(from + 3 * from_stride));
    UNROLLED for (int i = 0; i < 2; i++) {
        const float32x4_t upper = top.val[i], lower = bottom.val[i];
        vst1q_f32(to + i * to_stride, vcombine_f32(vget_low_f32(upper), vget_low_f32(lower)));
        vst1q_f32(to + (i + 2) * to_stride,
                  vcombine_f32(vget_high_f32(upper), vget_high_f32(lower)));
    }
}

/* `down` is contiguous in the input and `across` in the output. */
static void transpose_matrix(float *to, const float *from, walk_axis down, walk_axis across) {
    const size_t tiled_rows = down.length & -LANES, tiled_columns = across.length & -LANES;
    for (size_t row = 0; row < tiled_rows; row += LANES) {
        for (size_t c = 0; c < tiled_columns; c += LANES) {
            transpose_tile(to + row * down.b + c, down.b, from + c * across.a + row, across.a);
        }
    }
    for (size_t row = 0; row < down.length; row++) {
        for (size_t c = row < tiled_rows ? tiled_columns : 0; c < across.length; c++) {
            to[row * down.b + c] = from[c * across.a + row];
        }
    }
}

/* Axis i of the output is axis perm[i] of an input that has this shape. */
static void permute(float *to, const float *from, int rank, const size_t *shape,
                    const int32_t *perm) {
    size_t strides[OPTEST_MAX_RANK], count = 1;
    for (int axis = rank - 1; axis >= 0; count *= shape[axis--]) strides[axis] = count;
    if (count == 0) return;

    walk w = {0}; /* a is the input and b the output */
    size_t stride = 1;
    for (int axis = rank - 1; axis >= 0; stride *= shape[perm[axis--]]) {
        add_axis(&w, shape[perm[axis]], strides[perm[axis]], stride);
    }
    const walk_axis across = take_axis(&w, 0);
    if (across.a == 1) {
        do copy_floats(to + w.b, from + w.a, across.length);
        while (advance(&w));
        return;
    }
    int contiguous = 0;
    while (w.axes[contiguous].a != 1) contiguous++;
    const walk_axis down = take_axis(&w, contiguous);
    do transpose_matrix(to + w.b, from + w.a, down, across);
    while (advance(&w));
}

OPTEST_KERNEL(transpose_f32, "transpose", OPTEST_FLOAT32) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    const int rank = input->rank;
    static const int32_t descending[OPTEST_MAX_RANK] = {7, 6, 5, 4, 3, 2, 1, 0};
    const int32_t *perm = descending + OPTEST_MAX_RANK - rank;
    size_t count = (size_t)rank, shape[OPTEST_MAX_RANK];
    if (optest_has(call, "perm")) perm = optest_ints(call, "perm", &count);
    if (count != (size_t)rank) return optest_reject(call, "perm must name every axis");

    bool named[OPTEST_MAX_RANK] = {false};
    for (int axis = 0; axis < rank; axis++) {
        if (perm[axis] < 0 || perm[axis] >= rank)
            return optest_reject(call, "axis is out of range");
        if (named[perm[axis]]) return optest_reject(call, "perm must name each axis once");
        named[perm[axis]] = true;
        shape[axis] = input->shape[perm[axis]];
    }
    if (!is_float_tensor(output, rank, shape)) {
        return optest_reject(call, "output must have the input's type and the permuted shape");
    }
    permute(output->data, input->data, rank, input->shape, perm);
    return OPTEST_OK;
}

/* The sample, the block's row and column, the row and column within it, and the channel. */
enum { N, H, W, I, J, C, BLOCK_AXES };

/* By [channels first], and for depth by [channels first][crd]. */
static const uint8_t space_orders[2][BLOCK_AXES] = {{N, H, I, W, J, C}, {N, C, H, I, W, J}};
static const uint8_t depth_orders[2][2][BLOCK_AXES] = {
    {{N, H, W, I, J, C}, {N, H, W, C, I, J}},
    {{N, I, J, C, H, W}, {N, C, I, J, H, W}},
};

static optest_status move_blocks(optest_call *call, bool to_depth) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    const optest_tensor *space = to_depth ? input : output, *depth = to_depth ? output : input;
    const int32_t side = optest_int(call, "block_size");
    if (side < 1) return optest_reject(call, "block_size must be 1 or more");
    if (input->rank != 4 || output->rank != 4 || output->dtype != input->dtype) {
        return optest_reject(call, "input and output must have rank 4 and one type");
    }
    const bool nchw = optest_is(call, "layout", "nchw");
    const int h = nchw ? 2 : 1, w = h + 1, c = nchw ? 1 : 3;
    const size_t lengths[BLOCK_AXES] = {
        [N] = depth->shape[0], [H] = depth->shape[h], [W] = depth->shape[w],
        [I] = (size_t)side,    [J] = (size_t)side,    [C] = space->shape[c],
    };
    const uint64_t wide = (uint64_t)side;
    if (space->shape[0] != lengths[N] || space->shape[h] != lengths[H] * wide ||
        space->shape[w] != lengths[W] * wide || depth->shape[c] != lengths[C] * wide * wide) {
        return optest_reject(call, "the shapes do not fit block_size");
    }

    const uint8_t *space_order = space_orders[nchw];
    const uint8_t *depth_order = depth_orders[nchw][optest_is(call, "mode", "crd")];
    const uint8_t *from = to_depth ? space_order : depth_order;
    const uint8_t *to = to_depth ? depth_order : space_order;
    size_t shape[BLOCK_AXES];
    int32_t position[BLOCK_AXES], perm[BLOCK_AXES];
    for (int axis = 0; axis < BLOCK_AXES; axis++) {
        shape[axis] = lengths[from[axis]];
        position[from[axis]] = axis;
    }
    for (int axis = 0; axis < BLOCK_AXES; axis++) perm[axis] = position[to[axis]];
    permute(output->data, input->data, BLOCK_AXES, shape, perm);
    return OPTEST_OK;
}

OPTEST_KERNEL(space_to_depth_f32, "space_to_depth", OPTEST_FLOAT32) {
    return move_blocks(call, true);
}

OPTEST_KERNEL(depth_to_space_f32, "depth_to_space", OPTEST_FLOAT32) {
    return move_blocks(call, false);
}
