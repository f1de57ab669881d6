/* Batch normalisation with given statistics. Safe in place. */
#include "normalize.h"
#include "shape.h"

/* Strips share cache lines with their neighbours, so all of them cross one band of pixels before
 * any moves on to the next. */
enum { BAND_PIXELS = 256 };

INLINE void batch_norm_channels_last(const normalization_args *args, optest_dtype type) {
    const size_t channels = args->channels, pixels = args->samples * args->pixels;
    for (size_t pixel = 0; pixel < pixels; pixel += BAND_PIXELS) {
        const size_t start = pixel * channels, rows = min_size(pixels - pixel, BAND_PIXELS);
        for (size_t c = 0; c < channels; c += svcntw()) {
            const strip s = {start + c, rows, channels, channels - c};
            const svfloat32_t mean = load_parameter(args->mean, c, s, type);
            const svfloat32_t variance = load_parameter(args->variance, c, s, type);
            normalize_channels(args, s, c, mean, variance, type);
        }
    }
}

INLINE void batch_norm_channels_first(const normalization_args *args, optest_dtype type) {
    for (size_t sample = 0; sample < args->samples; sample++) {
        for (size_t c = 0; c < args->channels; c++) {
            const run plane = split_run((sample * args->channels + c) * args->pixels, args->pixels);
            const svfloat32_t mean = splat_parameter(args->mean, c, type);
            const svfloat32_t variance = splat_parameter(args->variance, c, type);
            normalize_plane(args, plane, c, mean, variance, type);
        }
    }
}

INLINE optest_status batch_norm(optest_call *call, optest_dtype type) {
    normalization_args args;
    const char *problem = read_batch_norm_args(call, &args);
    if (problem) return optest_reject(call, problem);
    if (args.channels_last) {
        batch_norm_channels_last(&args, type);
    } else {
        batch_norm_channels_first(&args, type);
    }
    return OPTEST_OK;
}

OPTEST_KERNEL(batch_norm_f32, "batch_norm", OPTEST_FLOAT32) {
    return batch_norm(call, OPTEST_FLOAT32);
}

OPTEST_KERNEL(batch_norm_f16, "batch_norm", OPTEST_FLOAT16) {
    return batch_norm(call, OPTEST_FLOAT16);
}
