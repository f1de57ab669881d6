/* Bilinear resizing, with vectors along the channels. */
#include "image_args.h"
#include "shape.h"
#include "vector.h"

/* An output lies `weight` of the way from input `lower` to input `upper`. */
typedef struct {
    size_t lower, upper;
    float weight;
} sample;

static const sample *plan_axis(optest_call *call, size_t length, size_t outputs) {
    const bool by_corners = optest_int(call, "align_corners") && outputs > 1;
    const float ratio = (float)(length - by_corners) / (float)(outputs - by_corners);
    const float shift = optest_int(call, "half_pixel_centers") ? 0.5f : 0.0f;
    sample *samples = optest_scratch(call, outputs * sizeof *samples);
    for (size_t i = 0; i < outputs; i++) {
        /* Each place is computed afresh: adding up the ratio would drift. */
        const float unclamped = ((float)i + shift) * ratio - shift;
        const float place = unclamped > 0.0f ? unclamped : 0.0f;
        const size_t lower = min_size((size_t)place, length - 1);
        samples[i] = (sample){lower, min_size(lower + 1, length - 1), place - (float)lower};
    }
    return samples;
}

INLINE float32x4_t blend(float32x4_t a, float32x4_t b, float weight) {
    return vfmaq_f32(a, vsubq_f32(b, a), vdupq_n_f32(weight));
}

INLINE float32x4_t blend_in_row(const float *row, sample x, size_t channels, size_t lanes) {
    return blend(load_lanes(row, x.lower * channels, lanes, OPTEST_FLOAT32),
                 load_lanes(row, x.upper * channels, lanes, OPTEST_FLOAT32), x.weight);
}

static void resize_row(const float *top, const float *bottom, float weight, const sample *columns,
                       const image *shape, float *output) {
    const size_t channels = shape->channels;
    for (size_t x = 0; x < shape->width; x++, output += channels) {
        for (size_t c = 0; c < channels; c += LANES) {
            const size_t lanes = min_size(channels - c, LANES);
            const float32x4_t above = blend_in_row(top + c, columns[x], channels, lanes);
            const float32x4_t below = blend_in_row(bottom + c, columns[x], channels, lanes);
            store_lanes(output, c, lanes, blend(above, below, weight), OPTEST_FLOAT32);
        }
    }
}

static bool has_length(const optest_call *call, int axis, size_t input, size_t output) {
    size_t count;
    if (optest_has(call, "size")) {
        const int32_t *size = optest_ints(call, "size", &count);
        return count == 2 && size[axis] > 0 && (size_t)size[axis] == output;
    }
    const float *scale = optest_floats(call, "scale", &count);
    const float length = count == 2 ? (float)input * scale[axis] : 0.0f;
    return length >= 1.0f && length < 0x1p31f && (size_t)length == output;
}

static const char *read_resize_args(const optest_call *call, image *input, image *output) {
    const char *problem = read_images(call, input, output);
    if (!problem) problem = check_same_pixel_format(input, output);
    if (problem) return problem;
    if (optest_has(call, "size") == optest_has(call, "scale")) return "give one of size and scale";
    if (optest_int(call, "align_corners") && optest_int(call, "half_pixel_centers")) {
        return "align_corners and half_pixel_centers exclude each other";
    }
    if (!has_length(call, 0, input->height, output->height) ||
        !has_length(call, 1, input->width, output->width)) {
        return "size or scale must give the output's height and width, both above 0";
    }
    return NULL;
}

OPTEST_KERNEL(resize_bilinear_f32, "resize_bilinear", OPTEST_FLOAT32) {
    image in, out;
    const char *problem = read_resize_args(call, &in, &out);
    if (problem) return optest_reject(call, problem);

    const sample *rows = plan_axis(call, in.height, out.height);
    const sample *columns = plan_axis(call, in.width, out.width);
    const size_t input_row = in.width * in.channels, output_row = out.width * out.channels;
    const float *input = input_pixels(call, &in);
    float *output = output_pixels(call, &out);
    for (size_t n = 0; n < in.batch; n++, input += in.height * input_row) {
        for (size_t y = 0; y < out.height; y++) {
            resize_row(input + rows[y].lower * input_row, input + rows[y].upper * input_row,
                       rows[y].weight, columns, &out, output + (n * out.height + y) * output_row);
        }
    }
    finish_output(&out, output);
    return OPTEST_OK;
}
