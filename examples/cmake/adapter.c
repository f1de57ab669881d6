#include <optest.h>

#include "rows.h"

OPTEST_KERNEL(mean_f32, "mean", OPTEST_FLOAT32) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    size_t axis_count;
    const int32_t *axes = optest_ints(call, "axes", &axis_count);
    if (axis_count != 1 || axes[0] != -1 || input->rank == 0 || input->count == 0 ||
        output->dtype != input->dtype) {
        return optest_unsupported(call, "only the mean of each row");
    }
    const size_t columns = input->shape[input->rank - 1];
    row_means(input->data, output->data, input->count / columns, columns);
    return OPTEST_OK;
}
