#include "mean_args.h"

#include "shape.h"

static const char *read_axes(const optest_call *call, const optest_tensor *input, bool *reduced) {
    size_t count;
    const int32_t *axes = optest_ints(call, "axes", &count);
    for (size_t i = 0; i < count; i++) {
        int32_t axis = axes[i];
        if (!resolve_axis(&axis, input->rank)) return "axis is out of range";
        if (input->shape[axis] == 0) return "an axis of length 0 has no mean";
        reduced[axis] = true;
    }
    return NULL;
}

static bool has_reduced_shape(const optest_tensor *output, const optest_tensor *input,
                              const bool *reduced, bool keep_dims) {
    size_t shape[OPTEST_MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < input->rank; axis++) {
        if (!reduced[axis] || keep_dims) shape[rank++] = reduced[axis] ? 1 : input->shape[axis];
    }
    return has_shape(output, rank, shape);
}

static void split_into_tiles(const bool *reduced, mean_args *args) {
    const optest_tensor *input = args->input;
    axis_group *groups = args->groups;
    int count = 0;
    for (int axis = input->rank - 1; axis >= 0; axis--) {
        const size_t length = input->shape[axis];
        if (length == 1) continue;
        if (reduced[axis]) args->length *= length;
        if (count > 0 && groups[count - 1].reduced == reduced[axis]) {
            groups[count - 1].length *= length;
        } else {
            groups[count++] = (axis_group){length, reduced[axis]};
        }
    }
    args->group_count = count;
    args->columns = count > 0 ? groups[0].length : 1;
    args->rows = count > 1 ? groups[1].length : 1;
    args->sum_rows = count > 0 && groups[0].reduced;
    args->tiles = input->count ? input->count / (args->rows * args->columns) : 0;
}

const char *read_mean_args(const optest_call *call, mean_args *args) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    if (!input || !output) return "input and output are required";
    if (output->dtype != input->dtype) return "output must have the input's type";
    bool reduced[OPTEST_MAX_RANK] = {false};
    const char *problem = read_axes(call, input, reduced);
    if (problem) return problem;
    if (!has_reduced_shape(output, input, reduced, optest_int(call, "keep_dims"))) {
        return "output must have the reduced shape";
    }
    *args = (mean_args){.input = input, .output = output, .length = 1};
    split_into_tiles(reduced, args);
    return NULL;
}

size_t mean_tile_target(const mean_args *args, size_t tile) {
    size_t target = 0;
    size_t stride = args->sum_rows ? args->rows : args->columns;
    for (int i = 2; i < args->group_count; i++) {
        const axis_group group = args->groups[i];
        if (!group.reduced) {
            target += tile % group.length * stride;
            stride *= group.length;
        }
        tile /= group.length;
    }
    return target;
}

void store_quantised_means(const mean_args *args, const double *totals) {
    const optest_tensor *input = args->input, *output = args->output;
    const uint8_t flip = sign_flip(input->dtype);
    const double length = (double)args->length;
    const double input_offset = (input->zero_point + flip) * length;
    const double output_offset = output->zero_point + flip;
    const double multiplier = (double)input->scale / ((double)output->scale * length);
    uint8_t *means = output->data;
    for (size_t i = 0, count = output->count; i < count; i++) {
        const double exact = (totals[i] - input_offset) * multiplier + output_offset;
        const double saturated = exact < 0.0 ? 0.0 : exact > 255.0 ? 255.0 : exact;
        means[i] = (uint8_t)(saturated + 0.5) ^ flip;
    }
}
