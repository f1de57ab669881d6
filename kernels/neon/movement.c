/* concatenation, reshape and pad: copies of contiguous runs. */
#include "copy.h"
#include "walk.h"

OPTEST_KERNEL(concatenation_f32, "concatenation", OPTEST_FLOAT32) {
    const optest_tensor *output = optest_output(call, "output"), *part;
    if (!optest_input(call, "input0")) return optest_reject(call, "input0 is required");
    int32_t axis = optest_int(call, "axis");
    if (!resolve_axis(&axis, output->rank)) return optest_reject(call, "axis is out of range");

    optest_tensor joined = *output;
    size_t length = 0;
    for (size_t i = 0; (part = optest_input_at(call, i)); i++) {
        joined.shape[axis] = axis < part->rank ? part->shape[axis] : 0;
        if (!same_type_and_shape(part, &joined)) {
            return optest_reject(call, "the tensors may differ only in their length along axis");
        }
        length += part->shape[axis];
    }
    if (length != output->shape[axis]) return optest_reject(call, "the lengths must add up");

    float *to = output->data;
    for (size_t slice = 0, slices = shape_product(output, 0, axis); slice < slices; slice++) {
        for (size_t i = 0; (part = optest_input_at(call, i)); i++) {
            const size_t count = shape_product(part, axis, part->rank);
            copy_floats(to, (const float *)part->data + slice * count, count);
            to += count;
        }
    }
    return OPTEST_OK;
}

/* Whether the output is what `shape` asks for, its one -1 standing for whatever is left. */
static bool has_requested_shape(const optest_call *call, const optest_tensor *output) {
    size_t rank, unknown = 0;
    bool any_zero = false;
    const int32_t *shape = optest_ints(call, "shape", &rank);
    if (rank != (size_t)output->rank) return false;
    for (size_t axis = 0; axis < rank; axis++) {
        if (shape[axis] != -1 && (size_t)shape[axis] != output->shape[axis]) return false;
        unknown += shape[axis] == -1;
        any_zero |= shape[axis] == 0;
    }
    return unknown == 0 || (unknown == 1 && !any_zero);
}

OPTEST_KERNEL(reshape_f32, "reshape", OPTEST_FLOAT32) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    if (output->dtype != input->dtype || output->count != input->count) {
        return optest_reject(call, "output must have the input's type and number of elements");
    }
    if (!has_requested_shape(call, output)) return optest_reject(call, "shape does not fit output");
    copy_floats(output->data, input->data, input->count);
    return OPTEST_OK;
}

OPTEST_KERNEL(pad_f32, "pad", OPTEST_FLOAT32) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    size_t count, shape[OPTEST_MAX_RANK];
    const int32_t *paddings = optest_ints(call, "paddings", &count);
    if (count != 2 * (size_t)input->rank)
        return optest_reject(call, "each axis needs two paddings");
    for (int axis = 0; axis < input->rank; axis++) {
        const int32_t before = paddings[2 * axis], after = paddings[2 * axis + 1];
        if (before < 0 || after < 0) return optest_reject(call, "no padding may be negative");
        shape[axis] = input->shape[axis] + (size_t)before + (size_t)after;
    }
    if (!is_float_tensor(output, input->rank, shape)) {
        return optest_reject(call, "output must have the input's type and the padded shape");
    }

    walk w = {0}; /* a is the input and b the output */
    for (int axis = input->rank - 1; axis >= 0; axis--) {
        add_axis(&w, input->shape[axis], input->strides[axis], output->strides[axis]);
        w.b += (size_t)paddings[2 * axis] * output->strides[axis];
    }
    /* A padded last axis of length 1 leaves the elements apart in the output. */
    const size_t width = w.rank > 0 && w.axes[0].b == 1 ? take_axis(&w, 0).length : 1;

    /* Each row fills the gap before it, so every element is written once and in order. */
    const float value = optest_has(call, "value") ? optest_float(call, "value") : 0.0f;
    float *to = output->data;
    size_t written = 0;
    for (bool more = input->count > 0; more; more = advance(&w)) {
        fill_floats(to + written, value, w.b - written);
        copy_floats(to + w.b, (const float *)input->data + w.a, width);
        written = w.b + width;
    }
    fill_floats(to + written, value, output->count - written);
    return OPTEST_OK;
}
