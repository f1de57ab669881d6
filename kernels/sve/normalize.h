/* The step that batch_norm and instance_norm share, once mean and variance are known. */
#ifndef SVE_NORMALIZE_H
#define SVE_NORMALIZE_H

#include "normalization_args.h"
#include "strip.h"

/* One channel's value in every lane. */
INLINE svfloat32_t splat_parameter(channel_parameter parameter, size_t channel, optest_dtype type) {
    if (!parameter.data) return svdup_f32(parameter.fallback);
    return load_splat(parameter.data, parameter.per_channel ? channel : 0, type);
}

/* The values of a strip's channels, one in each lane. */
INLINE svfloat32_t load_parameter(channel_parameter parameter, size_t channel, strip s,
                                  optest_dtype type) {
    if (!parameter.per_channel) return splat_parameter(parameter, 0, type);
    return load(strip_lanes(s), parameter.data, channel, type);
}

INLINE svfloat32_t channel_scale(svbool_t active, svfloat32_t gamma, svfloat32_t variance,
                                 float epsilon) {
    return svmul_x(active, gamma, inverse_sqrt(active, svadd_x(active, variance, epsilon)));
}

/* (x - mean) * scale + beta. Folding the mean into beta would save an instruction, but it cancels
 * when the mean is large and turns an infinite scale into NaN. */
INLINE void transform_rows(const normalization_args *args, strip s, svfloat32_t mean,
                           svfloat32_t scale, svfloat32_t beta, bool clamped, optest_dtype type) {
    const svbool_t active = strip_lanes(s);
    const void *input = args->input;
    void *output = args->output;
    const activation range = args->activation;
    for (size_t row = 0; row < s.rows; row++) {
        const svfloat32_t centred = svsub_x(active, load_row(input, s, row, type), mean);
        svfloat32_t y = svmad_x(active, centred, scale, beta);
        if (clamped) y = clamp(active, y, range.low, range.high);
        store(active, output, s.start + row * s.stride, y, type);
    }
}

INLINE void transform_strip(const normalization_args *args, strip s, svfloat32_t mean,
                            svfloat32_t scale, svfloat32_t beta, optest_dtype type) {
    if (sides_to_clamp(args->activation) == CLAMP_NONE) {
        transform_rows(args, s, mean, scale, beta, false, type);
    } else {
        transform_rows(args, s, mean, scale, beta, true, type);
    }
}

/* Channels last: the strip's columns are the channels from `channel` on. */
INLINE void normalize_channels(const normalization_args *args, strip s, size_t channel,
                               svfloat32_t mean, svfloat32_t variance, optest_dtype type) {
    const svfloat32_t gamma = load_parameter(args->gamma, channel, s, type);
    const svfloat32_t beta = load_parameter(args->beta, channel, s, type);
    const svfloat32_t scale = channel_scale(strip_lanes(s), gamma, variance, args->epsilon);
    transform_strip(args, s, mean, scale, beta, type);
}

/* Channels first: the whole run belongs to one channel. */
INLINE void normalize_plane(const normalization_args *args, run plane, size_t channel,
                            svfloat32_t mean, svfloat32_t variance, optest_dtype type) {
    const svfloat32_t gamma = splat_parameter(args->gamma, channel, type);
    const svfloat32_t beta = splat_parameter(args->beta, channel, type);
    const svfloat32_t scale = channel_scale(svptrue_b32(), gamma, variance, args->epsilon);
    transform_strip(args, plane.body, mean, scale, beta, type);
    transform_strip(args, plane.tail, mean, scale, beta, type);
}

#endif
