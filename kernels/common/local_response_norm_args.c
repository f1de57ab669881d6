#include "local_response_norm_args.h"

/* The window covers the axes from `first` to `last`, which are equal unless it is a square. */
static const char *find_window_axes(const optest_call *call, int rank, int32_t *first,
                                    int32_t *last) {
    const bool nhwc = optest_is(call, "layout", "nhwc");
    if (!nhwc && !optest_is(call, "layout", "nchw")) return "layout must be nhwc or nchw";

    if (optest_is(call, "mode", "cross_map")) {
        const int32_t channel_axis = nhwc ? -1 : 1;
        *last = optest_has(call, "axis") ? optest_int(call, "axis") : channel_axis;
        if (!resolve_axis(last, rank)) return "axis is out of range";
        *first = *last;
        return NULL;
    }
    const bool square = optest_is(call, "mode", "in_map_2d");
    if (!square && !optest_is(call, "mode", "in_map_1d")) return "unknown mode";
    if (optest_has(call, "axis")) return "axis is for cross_map only";
    if (rank != 4) return "in_map modes need an input of rank 4";
    *last = nhwc ? 2 : 3;
    *first = square ? *last - 1 : *last;
    return NULL;
}

const char *read_local_response_norm_args(const optest_call *call, local_response_norm_args *args) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    if (!input || !output) return "input and output are required";
    if (!same_type_and_shape(input, output)) return "output must have the input's type and shape";
    const int32_t size = optest_int(call, "size");
    if (size <= 0 || size % 2 == 0) return "size must be odd and positive";
    int32_t first, last;
    const char *problem = find_window_axes(call, input->rank, &first, &last);
    if (problem) return problem;

    const float taps = first == last ? (float)size : (float)size * (float)size;
    const float alpha = optest_float(call, "alpha");
    *args = (local_response_norm_args){
        .input = input->data,
        .output = output->data,
        .outer = input->count ? shape_product(input, 0, first) : 0,
        .height = shape_product(input, first, last),
        .width = input->shape[last],
        .inner = shape_product(input, last + 1, input->rank),
        .radius = (size_t)size / 2,
        .bias = optest_float(call, "bias"),
        .coefficient = optest_int(call, "scaled") ? alpha / taps : alpha,
        .beta = optest_float(call, "beta"),
    };
    const bool finite = __builtin_isfinite(alpha) && __builtin_isfinite(args->beta) &&
                        __builtin_isfinite(args->bias);
    return finite ? NULL : "alpha, beta and bias must be finite";
}
