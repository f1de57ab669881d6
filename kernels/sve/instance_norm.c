/* Instance normalisation. Safe in place.
 *
 * The variance comes from a second pass over deviations from a first, rough mean, because
 * E[x^2] - E[x]^2 cancels when the mean is large. The deviations' own mean is the error of the
 * rough one, and corrects it: a constant plane comes out as beta however small epsilon is. */
#include "normalize.h"

/* Adds to the active lanes of `sums` and `squares`. */
INLINE void add_deviations(const void *input, strip s, svfloat32_t centre, svfloat32_t *sums,
                           svfloat32_t *squares, optest_dtype type) {
    const svbool_t active = strip_lanes(s);
    for (size_t row = 0; row < s.rows; row++) {
        const svfloat32_t deviation = svsub_x(active, load_row(input, s, row, type), centre);
        *sums = svadd_m(active, *sums, deviation);
        *squares = svmla_m(active, *squares, deviation, deviation);
    }
}

INLINE svfloat32_t find_mean(svfloat32_t centre, svfloat32_t sums, float inverse_count) {
    return svmla_x(svptrue_b32(), centre, sums, inverse_count);
}

INLINE svfloat32_t find_variance(svfloat32_t sums, svfloat32_t squares, float inverse_count) {
    const svbool_t all = svptrue_b32();
    const svfloat32_t error = svmul_x(all, sums, inverse_count);
    const svfloat32_t variance = svmls_x(all, svmul_x(all, squares, inverse_count), error, error);
    /* Rounding can leave a constant plane's variance just below zero. */
    return svmax_x(all, variance, 0.0f);
}

INLINE void instance_norm_strip(const normalization_args *args, strip s, size_t channel,
                                optest_dtype type) {
    const float inverse_count = 1.0f / (float)args->pixels;
    const svfloat32_t total = sum_columns(args->input, s, type);
    const svfloat32_t centre = svmul_x(svptrue_b32(), total, inverse_count);

    svfloat32_t sums = svdup_f32(0.0f), squares = svdup_f32(0.0f);
    add_deviations(args->input, s, centre, &sums, &squares, type);

    const svfloat32_t mean = find_mean(centre, sums, inverse_count);
    normalize_channels(args, s, channel, mean, find_variance(sums, squares, inverse_count), type);
}

INLINE void instance_norm_plane(const normalization_args *args, run plane, size_t channel,
                                optest_dtype type) {
    const float inverse_count = 1.0f / (float)args->pixels;
    const svfloat32_t centre = svdup_f32(sum_run(args->input, plane, type) * inverse_count);

    svfloat32_t sums = svdup_f32(0.0f), squares = svdup_f32(0.0f);
    add_deviations(args->input, plane.body, centre, &sums, &squares, type);
    add_deviations(args->input, plane.tail, centre, &sums, &squares, type);
    sums = svdup_f32(svaddv(svptrue_b32(), sums));
    squares = svdup_f32(svaddv(svptrue_b32(), squares));

    const svfloat32_t mean = find_mean(centre, sums, inverse_count);
    normalize_plane(args, plane, channel, mean, find_variance(sums, squares, inverse_count), type);
}

INLINE void instance_norm_sample(const normalization_args *args, size_t start, optest_dtype type) {
    const size_t channels = args->channels, pixels = args->pixels;
    if (args->channels_last) {
        for (size_t c = 0; c < channels; c += svcntw()) {
            instance_norm_strip(args, (strip){start + c, pixels, channels, channels - c}, c, type);
        }
    } else {
        for (size_t c = 0; c < channels; c++) {
            instance_norm_plane(args, split_run(start + c * pixels, pixels), c, type);
        }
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
