/* The step that batch_norm and instance_norm share, once mean and variance are known. */
#ifndef SCALAR_NORMALIZE_H
#define SCALAR_NORMALIZE_H

#include "element.h"
#include "normalization_args.h"

/* The pixels of one channel of one sample: pixel p is element start + p * stride. */
typedef struct {
    size_t channel, start, stride;
} plane;

static inline plane find_plane(const normalization_args *args, size_t sample, size_t channel) {
    const size_t start = sample * args->channels * args->pixels;
    if (args->channels_last) return (plane){channel, start + channel, args->channels};
    return (plane){channel, start + channel * args->pixels, 1};
}

static inline float load_pixel(const normalization_args *args, plane p, size_t pixel,
                               optest_dtype type) {
    return load_element(args->input, p.start + pixel * p.stride, type);
}

static inline float load_parameter(channel_parameter parameter, size_t channel, optest_dtype type) {
    if (!parameter.data) return parameter.fallback;
    return load_element(parameter.data, parameter.per_channel ? channel : 0, type);
}

/* Comparisons pass a NaN on, where fmaxf and fminf would replace it with the limit. */
static inline float activate(float x, activation range) {
    return x < range.low ? range.low : x > range.high ? range.high : x;
}

static inline void normalize_plane(const normalization_args *args, plane p, float mean,
                                   float variance, optest_dtype type) {
    const float gamma = load_parameter(args->gamma, p.channel, type);
    const float beta = load_parameter(args->beta, p.channel, type);
    const float scale = gamma / sqrtf(variance + args->epsilon);
    for (size_t pixel = 0; pixel < args->pixels; pixel++) {
        const float y = (load_pixel(args, p, pixel, type) - mean) * scale + beta;
        store_element(args->output, p.start + pixel * p.stride, activate(y, args->activation),
                      type);
    }
}

#endif
