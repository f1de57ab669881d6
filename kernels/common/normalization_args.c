#include "normalization_args.h"

#include "shape.h"

static void split_dimensions(const optest_tensor *input, bool nhwc, normalization_args *args) {
    const int rank = input->rank;
    args->samples = input->count ? input->shape[0] : 0;
    args->channels = input->shape[nhwc ? rank - 1 : 1];
    args->pixels = nhwc ? shape_product(input, 1, rank - 1) : shape_product(input, 2, rank);
    /* With one pixel or one channel the layouts coincide: take the one with longer vectors. */
    args->channels_last = args->channels > 1 && (nhwc || args->pixels == 1);
}

static const char *read_shared_args(const optest_call *call, int min_rank,
                                    normalization_args *args) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    if (!input || !output) return "input and output are required";
    if (input->rank < min_rank) return "input has too few dimensions";
    if (!same_type_and_shape(input, output)) return "output must have the input's type and shape";
    const bool nhwc = optest_is(call, "layout", "nhwc");
    if (!nhwc && !optest_is(call, "layout", "nchw")) return "layout must be nhwc or nchw";

    *args = (normalization_args){
        .input = input->data,
        .output = output->data,
        .gamma.fallback = 1.0f,
        .beta.fallback = 0.0f,
        .epsilon = optest_float(call, "epsilon"),
    };
    if (!__builtin_isfinite(args->epsilon)) return "epsilon must be finite";
    split_dimensions(input, nhwc, args);
    return read_activation(call, &args->activation);
}

/* False if the tensor is there but has the wrong type or shape. */
static bool read_parameter(const optest_call *call, const char *name, size_t channels,
                           bool allow_single, channel_parameter *parameter) {
    const optest_tensor *tensor = optest_input(call, name);
    if (!tensor) return true;
    if (tensor->dtype != optest_input(call, "input")->dtype) return false;
    parameter->data = tensor->data;
    parameter->per_channel = has_shape(tensor, 1, &channels);
    return parameter->per_channel || (allow_single && tensor->rank <= 1 && tensor->count == 1);
}

const char *read_batch_norm_args(const optest_call *call, normalization_args *args) {
    const char *problem = read_shared_args(call, 2, args);
    if (problem) return problem;
    if (args->epsilon < 0.0f) return "epsilon must not be negative";
    if (!optest_input(call, "mean") || !optest_input(call, "variance")) {
        return "mean and variance are required";
    }
    if (!read_parameter(call, "mean", args->channels, false, &args->mean) ||
        !read_parameter(call, "variance", args->channels, false, &args->variance) ||
        !read_parameter(call, "gamma", args->channels, false, &args->gamma) ||
        !read_parameter(call, "beta", args->channels, false, &args->beta)) {
        return "parameters must have the input's type and one value per channel";
    }
    return NULL;
}

const char *read_instance_norm_args(const optest_call *call, normalization_args *args) {
    const char *problem = read_shared_args(call, 3, args);
    if (problem) return problem;
    if (args->epsilon <= 0.0f) return "epsilon must be above 0";
    if (!read_parameter(call, "gamma", args->channels, true, &args->gamma) ||
        !read_parameter(call, "beta", args->channels, true, &args->beta)) {
        return "gamma and beta must have the input's type and one value, or one per channel";
    }
    return NULL;
}
