/* The step that batch_norm and instance_norm share, once mean and variance are known. */
#ifndef NEON_NORMALIZE_H
#define NEON_NORMALIZE_H

#include "normalization_args.h"
#include "strip.h"

/* (x - mean) * scale + beta, for each column of a strip. Folding the mean into beta would save an
 * instruction, but it cancels when the mean is large and turns an infinite scale into NaN. */
typedef struct {
    block mean, scale, beta;
} column_transform;

/* One channel's value in every lane. */
INLINE float32x4_t splat_parameter(channel_parameter parameter, size_t channel, optest_dtype type) {
    if (!parameter.data) return vdupq_n_f32(parameter.fallback);
    return load_splat(parameter.data, parameter.per_channel ? channel : 0, type);
}

/* The values of a strip's channels, one in each lane. */
INLINE block load_parameter(channel_parameter parameter, size_t channel, strip s,
                            optest_dtype type) {
    if (!parameter.per_channel) return splat_block(splat_parameter(parameter, 0, type));
    return load_block(parameter.data, channel, s.lanes, type);
}

INLINE float32x4_t channel_scale(float32x4_t gamma, float32x4_t variance, float epsilon) {
    return divide_by_sqrt(gamma, vaddq_f32(variance, vdupq_n_f32(epsilon)));
}

/* vmax and vmin pass a NaN on, where vmaxnm and vminnm would replace it with the limit. */
INLINE void transform_rows(const normalization_args *args, strip s, column_transform t,
                           clamp_sides sides, optest_dtype type) {
    const void *input = args->input;
    void *output = args->output;
    const float32x4_t low = vdupq_n_f32(args->activation.low);
    const float32x4_t high = vdupq_n_f32(args->activation.high);
    for (size_t row = 0; row < s.rows; row++) {
        block x = load_row(input, s, row, type);
        FOR_EACH_VECTOR(v, s) {
            const float32x4_t centred = vsubq_f32(x.val[v], t.mean.val[v]);
            x.val[v] = vfmaq_f32(t.beta.val[v], centred, t.scale.val[v]);
            if (sides != CLAMP_NONE) x.val[v] = vmaxq_f32(x.val[v], low);
            if (sides == CLAMP_BOTH) x.val[v] = vminq_f32(x.val[v], high);
        }
        store_row(output, s, row, x, type);
    }
}

/* Only wide strips do enough work to earn a loop for each kind of activation. */
INLINE void transform_strip(const normalization_args *args, strip s, column_transform t,
                            optest_dtype type) {
    switch (s.vectors == BLOCK_VECTORS ? sides_to_clamp(args->activation) : CLAMP_BOTH) {
    case CLAMP_NONE: transform_rows(args, s, t, CLAMP_NONE, type); break;
    case CLAMP_LOW: transform_rows(args, s, t, CLAMP_LOW, type); break;
    case CLAMP_BOTH: transform_rows(args, s, t, CLAMP_BOTH, type); break;
    }
}

/* Channels last: the strip's columns are the channels from `channel` on. */
INLINE void normalize_channels(const normalization_args *args, strip s, size_t channel, block mean,
                               block variance, optest_dtype type) {
    const block gamma = load_parameter(args->gamma, channel, s, type);
    column_transform t = {.mean = mean, .beta = load_parameter(args->beta, channel, s, type)};
    FOR_EACH_VECTOR(v, s) {
        t.scale.val[v] = channel_scale(gamma.val[v], variance.val[v], args->epsilon);
    }
    transform_strip(args, s, t, type);
}

/* Channels first: the whole run belongs to one channel. */
INLINE void normalize_plane(const normalization_args *args, run plane, size_t channel,
                            float32x4_t mean, float32x4_t variance, optest_dtype type) {
    const float32x4_t gamma = splat_parameter(args->gamma, channel, type);
    const column_transform t = {
        .mean = splat_block(mean),
        .scale = splat_block(channel_scale(gamma, variance, args->epsilon)),
        .beta = splat_block(splat_parameter(args->beta, channel, type)),
    };
    transform_strip(args, plane.blocks, t, type);
    transform_strip(args, plane.vectors, t, type);
    transform_strip(args, plane.tail, t, type);
}

#endif
