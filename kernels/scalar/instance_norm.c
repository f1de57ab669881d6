/* Instance normalisation, in two passes so that a large mean does not cancel. Safe in place. */
#include "normalize.h"

static inline void instance_norm_plane(const normalization_args *args, plane p, optest_dtype type) {
    const double count = (double)args->pixels;
    double sum = 0.0, squares = 0.0;
    for (size_t pixel = 0; pixel < args->pixels; pixel++) sum += load_pixel(args, p, pixel, type);
    const double mean = sum / count;
    for (size_t pixel = 0; pixel < args->pixels; pixel++) {
        const double deviation = load_pixel(args, p, pixel, type) - mean;
        squares += deviation * deviation;
    }
    normalize_plane(args, p, (float)mean, (float)(squares / count), type);
}

static inline optest_status instance_norm(optest_call *call, optest_dtype type) {
    normalization_args args;
    const char *problem = read_instance_norm_args(call, &args);
    if (problem) return optest_reject(call, problem);
    for (size_t sample = 0; sample < args.samples; sample++) {
        for (size_t c = 0; c < args.channels; c++) {
            instance_norm_plane(&args, find_plane(&args, sample, c), type);
        }
    }
    return OPTEST_OK;
}

OPTEST_KERNEL(instance_norm_f32, "instance_norm", OPTEST_FLOAT32) {
    return instance_norm(call, OPTEST_FLOAT32);
}

OPTEST_KERNEL(instance_norm_f16, "instance_norm", OPTEST_FLOAT16) {
    return instance_norm(call, OPTEST_FLOAT16);
}
