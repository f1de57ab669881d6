/* Operators whose output is a view of the input, or a few views: slices, repeats and mirrors. */
#include "copy.h"

static optest_status copy_to_output(optest_call *call, const optest_tensor *input, const view *v) {
    const optest_tensor *output = optest_output(call, "output");
    if (!can_hold(output, input, v->rank, v->shape)) {
        return optest_reject(call, "output must have the input's type, and the result's shape");
    }
    const view whole = view_of(output);
    copy_view(&whole, v);
    return OPTEST_OK;
}

/* Reads an input of `count` int32 or int64 numbers. False if it is anything else. */
static bool read_indices(const optest_call *call, const char *name, int count, int64_t *values) {
    const optest_tensor *tensor = optest_input(call, name);
    if (!tensor || !has_shape(tensor, 1, (size_t[]){(size_t)count})) return false;
    const bool is_wide = tensor->dtype == OPTEST_INT64;
    if (!is_wide && tensor->dtype != OPTEST_INT32) return false;
    for (int i = 0; i < count; i++) {
        values[i] =
            is_wide ? ((const int64_t *)tensor->data)[i] : ((const int32_t *)tensor->data)[i];
    }
    return true;
}

/* Whether an input of indices holds the output's shape. */
static bool is_output_shape(const optest_call *call, const optest_tensor *output) {
    int64_t shape[OPTEST_MAX_RANK];
    bool is_same = read_indices(call, "shape", output->rank, shape);
    for (int axis = 0; is_same && axis < output->rank; axis++) {
        is_same = shape[axis] == (int64_t)output->shape[axis];
    }
    return is_same;
}

OPTEST_KERNEL(slice, "slice", OPTEST_ANY_TYPE) {
    const optest_tensor *input = optest_input(call, "input");
    if (!input) return optest_reject(call, "input is required");
    int64_t begins[OPTEST_MAX_RANK], sizes[OPTEST_MAX_RANK];
    if (!read_indices(call, "begin", input->rank, begins) ||
        !read_indices(call, "size", input->rank, sizes)) {
        return optest_reject(call, "begin and size need an integer for each axis");
    }
    view v = view_of(input);
    for (int axis = 0; axis < input->rank; axis++) {
        const int64_t left = (int64_t)input->shape[axis] - begins[axis];
        const int64_t size = sizes[axis] == -1 ? left : sizes[axis];
        if (begins[axis] < 0 || size < 0 || size > left) {
            return optest_reject(call, "the slice must lie within the input");
        }
        narrow_view(&v, axis, (size_t)begins[axis], (size_t)size, 1);
    }
    return copy_to_output(call, input, &v);
}

/* Counts a negative place from the end, and stops at the ends of a walk in this direction. */
static ptrdiff_t clip_place(ptrdiff_t place, ptrdiff_t length, bool backward) {
    if (place < 0) place += length;
    return place < 0 ? -backward : place >= length ? length - backward : place;
}

static void drop_axis(view *v, int axis) {
    for (v->rank--; axis < v->rank; axis++) {
        v->shape[axis] = v->shape[axis + 1];
        v->strides[axis] = v->strides[axis + 1];
    }
}

OPTEST_KERNEL(strided_slice, "strided_slice", OPTEST_ANY_TYPE) {
    const optest_tensor *input = optest_input(call, "input");
    const size_t rank = (size_t)input->rank;
    size_t begin_count, end_count, step_count = rank;
    const int32_t *begins = optest_ints(call, "begin", &begin_count);
    const int32_t *ends = optest_ints(call, "end", &end_count);
    const int32_t *steps =
        optest_has(call, "strides") ? optest_ints(call, "strides", &step_count) : NULL;
    if (begin_count != rank || end_count != rank || step_count != rank) {
        return optest_reject(call, "begin, end and strides need a number for each axis");
    }
    view v = view_of(input);
    for (int axis = input->rank - 1; axis >= 0; axis--) {
        const ptrdiff_t length = (ptrdiff_t)input->shape[axis], step = steps ? steps[axis] : 1;
        if (step == 0) return optest_reject(call, "no stride may be 0");
        const bool backward = step < 0;
        const ptrdiff_t first = backward ? PTRDIFF_MAX : 0, last = backward ? -length - 1 : length;
        const ptrdiff_t begin = optest_int(call, "begin_mask") >> axis & 1 ? first : begins[axis];
        const ptrdiff_t end = optest_int(call, "end_mask") >> axis & 1 ? last : ends[axis];
        const ptrdiff_t start = clip_place(begin, length, backward);
        if (optest_int(call, "shrink_axis_mask") >> axis & 1) {
            if (backward || begin < -length || begin >= length) {
                return optest_reject(call,
                                     "a dropped axis needs a place on it, and a stride above 0");
            }
            narrow_view(&v, axis, (size_t)start, 1, 1);
            drop_axis(&v, axis);
            continue;
        }
        const ptrdiff_t distance = clip_place(end, length, backward) - start;
        const bool is_empty = backward ? distance >= 0 : distance <= 0;
        const ptrdiff_t count = is_empty ? 0 : (distance + (backward ? 1 : -1)) / step + 1;
        narrow_view(&v, axis, (size_t)start, (size_t)count, step);
    }
    return copy_to_output(call, input, &v);
}

OPTEST_KERNEL(reverse, "reverse", OPTEST_ANY_TYPE) {
    const optest_tensor *input = optest_input(call, "input");
    view v = view_of(input);
    bool named[OPTEST_MAX_RANK] = {false};
    size_t count;
    for (const int32_t *axes = optest_ints(call, "axes", &count); count--;) {
        int32_t axis = axes[count];
        if (!resolve_axis(&axis, input->rank)) return optest_reject(call, "axis is out of range");
        if (named[axis]) return optest_reject(call, "no axis may be named twice");
        named[axis] = true;
        narrow_view(&v, axis, v.shape[axis] - 1, v.shape[axis], -1);
    }
    return copy_to_output(call, input, &v);
}

OPTEST_KERNEL(broadcast_to, "broadcast_to", OPTEST_ANY_TYPE) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    if (!input) return optest_reject(call, "input is required");
    view v = view_of(input);
    if (!is_output_shape(call, output) || !broadcast_view(&v, output->rank, output->shape)) {
        return optest_reject(call, "input must broadcast to shape, which must be the output's");
    }
    return copy_to_output(call, input, &v);
}

OPTEST_KERNEL(fill, "fill", OPTEST_ANY_TYPE) {
    const optest_tensor *value = optest_input(call, "value");
    const optest_tensor *output = optest_output(call, "output");
    if (!value) return optest_reject(call, "value is required");
    if (value->count != 1 || !same_format(output, value) || !is_output_shape(call, output)) {
        return optest_reject(call,
                             "value must be one element like the output's, and shape its shape");
    }
    uint64_t bits = 0;
    copy_bytes(&bits, value->data, element_bytes(value));
    fill_elements(output->data, bits, element_bytes(value), output->count);
    return OPTEST_OK;
}

OPTEST_KERNEL(zeros_like, "zeros_like", OPTEST_ANY_TYPE) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    if (!can_hold(output, input, input->rank, input->shape))
        return optest_reject(call, "output must be like input");
    fill_elements(output->data, zero_bits(output), element_bytes(output), output->count);
    return OPTEST_OK;
}

/* tile and mirror_pad put the input into the output, and grow that part along one axis at a time.
 */
static view place_input(const optest_tensor *input, const optest_tensor *output,
                        const size_t *starts) {
    const view from = view_of(input);
    view placed = view_of(output);
    for (int axis = 0; axis < input->rank; axis++)
        narrow_view(&placed, axis, starts[axis], input->shape[axis], 1);
    copy_view(&placed, &from);
    return placed;
}

/* Along an axis of `part`, copies `length` places from `first` on, by `step`, to those at `to`. */
static void extend(const view *part, int axis, ptrdiff_t to, size_t length, size_t first,
                   ptrdiff_t step) {
    view target = *part, source = *part;
    narrow_view(&target, axis, (size_t)to, length, 1);
    narrow_view(&source, axis, first, length, step);
    copy_view(&target, &source);
}

OPTEST_KERNEL(tile, "tile", OPTEST_ANY_TYPE) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    if (!input) return optest_reject(call, "input is required");
    int64_t multiples[OPTEST_MAX_RANK];
    size_t shape[OPTEST_MAX_RANK];
    bool fits = read_indices(call, "multiples", input->rank, multiples);
    for (int axis = 0; fits && axis < input->rank; axis++) {
        fits = multiples[axis] >= 0;
        shape[axis] = input->shape[axis] * (size_t)multiples[axis];
    }
    if (!fits || !can_hold(output, input, input->rank, shape)) {
        return optest_reject(call, "output must be a multiple of the input along each axis");
    }
    if (output->count == 0) return OPTEST_OK;
    view part = place_input(input, output, (size_t[OPTEST_MAX_RANK]){0});
    for (int axis = input->rank - 1; axis >= 0; axis--) {
        /* Doubling what is there takes few copies for many repeats. */
        for (size_t done; (done = part.shape[axis]) < shape[axis];) {
            const size_t more = min_size(done, shape[axis] - done);
            extend(&part, axis, (ptrdiff_t)done, more, 0, 1);
            part.shape[axis] += more;
        }
    }
    return OPTEST_OK;
}

OPTEST_KERNEL(mirror_pad, "mirror_pad", OPTEST_ANY_TYPE) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    const size_t edge = optest_is(call, "mode", "reflect"); /* what is not mirrored */
    size_t count, shape[OPTEST_MAX_RANK], starts[OPTEST_MAX_RANK];
    const int32_t *paddings = optest_ints(call, "paddings", &count);
    if (count != 2 * (size_t)input->rank)
        return optest_reject(call, "each axis needs two paddings");
    for (int axis = 0; axis < input->rank; axis++) {
        const size_t length = input->shape[axis], most = length - min_size(length, edge);
        /* A negative one becomes too large. */
        const size_t before = (size_t)paddings[2 * axis], after = (size_t)paddings[2 * axis + 1];
        if (before > most || after > most)
            return optest_reject(call, "there is not so much to mirror");
        starts[axis] = before;
        shape[axis] = before + length + after;
    }
    if (!can_hold(output, input, input->rank, shape))
        return optest_reject(call, "output must have the padded shape");
    view part = place_input(input, output, starts);
    for (int axis = input->rank - 1; axis >= 0; axis--) {
        const size_t length = input->shape[axis], before = starts[axis];
        extend(&part, axis, -(ptrdiff_t)before, before, before - 1 + edge, -1);
        extend(&part, axis, (ptrdiff_t)length, shape[axis] - length - before, length - 1 - edge,
               -1);
        narrow_view(&part, axis, -before, shape[axis], 1);
    }
    return OPTEST_OK;
}

/* One spatial axis of space_to_batch or batch_to_space. Place i of the batch's sample for offset
 * k is place i * block + k - before in space. */
typedef struct {
    int axis;
    size_t block, before;
} dealt_axis;

/* Narrows both views to the places that one offset has in space. */
static void meet(view *space, view *batch, dealt_axis d, size_t offset) {
    const size_t length = space->shape[d.axis];
    const size_t first = (d.before + d.block - 1 - offset) / d.block;
    const size_t end = (d.before + length + d.block - 1 - offset) / d.block;
    narrow_view(batch, d.axis, first, end - first, 1);
    narrow_view(space, d.axis, first * d.block + offset - d.before, end - first,
                (ptrdiff_t)d.block);
}

static optest_status deal_pixels(optest_call *call, bool to_batch) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    const optest_tensor *space = to_batch ? input : output, *batch = to_batch ? output : input;
    const char *name = to_batch ? "paddings" : "crops";
    size_t axes, margin_count = 0, blocks = 1, shape[OPTEST_MAX_RANK];
    const int32_t *block = optest_ints(call, "block", &axes);
    const int32_t *margins = optest_has(call, name) ? optest_ints(call, name, &margin_count) : NULL;
    if (axes < 1 || axes > 2 || space->rank != (int)axes + 2 ||
        (margins && margin_count != 2 * axes)) {
        return optest_reject(call, "each of one or two spatial axes needs a block and two margins");
    }
    dealt_axis dealt[2];
    for (int axis = 0; axis < space->rank; axis++) shape[axis] = space->shape[axis];
    for (size_t i = 0; i < axes; i++) {
        const int32_t before = margins ? margins[2 * i] : 0,
                      after = margins ? margins[2 * i + 1] : 0;
        if (block[i] < 1 || before < 0 || after < 0)
            return optest_reject(call, "a block or a margin is too small");
        const int axis = (int)i + 1 + optest_is(call, "layout", "nchw");
        const size_t padded = space->shape[axis] + (size_t)before + (size_t)after;
        dealt[i] = (dealt_axis){axis, (size_t)block[i], (size_t)before};
        if (padded % dealt[i].block) return optest_reject(call, "the blocks must be whole");
        shape[axis] = padded / dealt[i].block;
        blocks *= dealt[i].block;
    }
    shape[0] *= blocks;
    if (!can_hold(batch, space, space->rank, shape))
        return optest_reject(call, "the tensors do not fit the blocks");

    if (output->count > input->count)
        fill_elements(output->data, zero_bits(output), element_bytes(output), output->count);
    for (size_t k = 0; k < blocks; k++) {
        view pixels = view_of(space), samples = view_of(batch);
        narrow_view(&samples, 0, k * space->shape[0], space->shape[0], 1);
        for (size_t i = axes, rest = k; i-- > 0; rest /= dealt[i].block) {
            meet(&pixels, &samples, dealt[i], rest % dealt[i].block);
        }
        copy_view(to_batch ? &samples : &pixels, to_batch ? &pixels : &samples);
    }
    return OPTEST_OK;
}

OPTEST_KERNEL(space_to_batch, "space_to_batch", OPTEST_ANY_TYPE) { return deal_pixels(call, true); }
OPTEST_KERNEL(batch_to_space, "batch_to_space", OPTEST_ANY_TYPE) {
    return deal_pixels(call, false);
}
