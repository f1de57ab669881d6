#include <optest.h>

#include "rows.h"

static bool holds_row_means(const optest_tensor *output, const optest_tensor *input, bool keep) {
    const int last = input->rank - 1;
    if (output->dtype != input->dtype || output->rank != last + keep) return false;
    for (int axis = 0; axis < output->rank; axis++) {
        if (output->shape[axis] != (axis == last ? 1 : input->shape[axis])) return false;
    }
    return true;
}

OPTEST_KERNEL(mean_f32, "mean", OPTEST_FLOAT32) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    size_t axis_count;
    const int32_t *axes = optest_ints(call, "axes", &axis_count);
    const bool is_last = axis_count == 1 && (axes[0] == -1 || axes[0] == input->rank - 1);
    if (!is_last || input->rank == 0 || input->count == 0) {
        return optest_unsupported(call, "only the mean of each row");
    }
    if (!holds_row_means(output, input, optest_int(call, "keep_dims"))) {
        return optest_reject(call, "the output has the wrong type or shape");
    }
    const size_t columns = input->shape[input->rank - 1];
    row_means(input->data, output->data, input->count / columns, columns);
    return OPTEST_OK;
}
