/* Instance normalisation. Safe in place.
 *
 * The variance comes from a second pass over deviations from a first, rough mean, because
 * E[x^2] - E[x]^2 cancels when the mean is large. The deviations' own mean is the error of the
 * rough one, and corrects it: a constant plane comes out as beta however small epsilon is. */
#include "normalize.h"

typedef struct {
    block sums, squares;
} deviations;

typedef struct {
    float32x4_t mean, variance;
} moments;

INLINE deviations sum_deviations(const void *input, strip s, block centre, optest_dtype type) {
    const block zero = splat_block(vdupq_n_f32(0.0f));
    deviations d = {zero, zero};
    for (size_t row = 0; row < s.rows; row++) {
        const block x = load_row(input, s, row, type);
        FOR_EACH_VECTOR(v, s) {
            const float32x4_t deviation = vsubq_f32(x.val[v], centre.val[v]);
            d.sums.val[v] = vaddq_f32(d.sums.val[v], deviation);
            d.squares.val[v] = vfmaq_f32(d.squares.val[v], deviation, deviation);
        }
    }
    return d;
}

INLINE moments find_moments(float32x4_t centre, float32x4_t sum, float32x4_t squares,
                            float inverse_count) {
    const float32x4_t error = vmulq_n_f32(sum, inverse_count);
    const float32x4_t variance = vfmsq_f32(vmulq_n_f32(squares, inverse_count), error, error);
    /* Rounding can leave a constant plane's variance just below zero. */
    return (moments){vaddq_f32(centre, error), vmaxq_f32(variance, vdupq_n_f32(0.0f))};
}

INLINE void instance_norm_strip(const normalization_args *args, strip s, size_t channel,
                                optest_dtype type) {
    const float inverse_count = 1.0f / (float)args->pixels;
    block centre = sum_columns(args->input, s, type);
    FOR_EACH_VECTOR(v, s) centre.val[v] = vmulq_n_f32(centre.val[v], inverse_count);

    const deviations d = sum_deviations(args->input, s, centre, type);
    block mean = {0}, variance = {0};
    FOR_EACH_VECTOR(v, s) {
        const moments m =
            find_moments(centre.val[v], d.sums.val[v], d.squares.val[v], inverse_count);
        mean.val[v] = m.mean;
        variance.val[v] = m.variance;
    }
    normalize_channels(args, s, channel, mean, variance, type);
}

INLINE void instance_norm_plane(const normalization_args *args, run plane, size_t channel,
                                optest_dtype type) {
    const float inverse_count = 1.0f / (float)args->pixels;
    const float32x4_t centre = vdupq_n_f32(sum_run(args->input, plane, type) * inverse_count);

    const block centres = splat_block(centre);
    const deviations blocks = sum_deviations(args->input, plane.blocks, centres, type);
    const deviations vectors = sum_deviations(args->input, plane.vectors, centres, type);
    const deviations tail = sum_deviations(args->input, plane.tail, centres, type);
    const float sum = run_total(plane, blocks.sums, vectors.sums, tail.sums);
    const float squares = run_total(plane, blocks.squares, vectors.squares, tail.squares);

    const moments m = find_moments(centre, vdupq_n_f32(sum), vdupq_n_f32(squares), inverse_count);
    normalize_plane(args, plane, channel, m.mean, m.variance, type);
}

INLINE void instance_norm_sample(const normalization_args *args, size_t start, optest_dtype type) {
    const size_t channels = args->channels, pixels = args->pixels;
    if (!args->channels_last) {
        for (size_t c = 0; c < channels; c++) {
            instance_norm_plane(args, split_run(start + c * pixels, pixels), c, type);
        }
        return;
    }
    size_t c = 0;
    for (; c + BLOCK_LANES <= channels; c += BLOCK_LANES) {
        instance_norm_strip(args, wide_strip(start + c, pixels, channels), c, type);
    }
    for (; c < channels; c += LANES) {
        instance_norm_strip(args, narrow_strip(start + c, pixels, channels, channels - c), c, type);
    }
}

INLINE optest_status instance_norm(optest_call *call, optest_dtype type) {
    normalization_args args;
    const char *problem = read_instance_norm_args(call, &args);
    if (problem) return optest_reject(call, problem);
    for (size_t sample = 0; sample < args.samples; sample++) {
        instance_norm_sample(&args, sample * args.channels * args.pixels, type);
    }
    return OPTEST_OK;
}

OPTEST_KERNEL(instance_norm_f32, "instance_norm", OPTEST_FLOAT32) {
    return instance_norm(call, OPTEST_FLOAT32);
}

OPTEST_KERNEL(instance_norm_f16, "instance_norm", OPTEST_FLOAT16) {
    return instance_norm(call, OPTEST_FLOAT16);
}
