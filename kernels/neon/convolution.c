/* conv_2d as an indirect matrix product, and depthwise_conv_2d with vectors along the channels. */
#include "gemm.h"
#include "shape.h"

/* One row for each output pixel and one piece for each tap. Padding points at a pixel of zeros. */
static indirect_matrix point_at_patches(optest_call *call, const layer *l, const window *w) {
    const size_t rows = pixel_count(&w->output), pieces = w->down.taps * w->across.taps;
    const size_t depth = w->input.channels, bytes = depth * input_element_bytes(l);
    /* A float tensor's zero point is 0, and so is each byte of 0.0f. */
    const void *zeros = __builtin_memset(optest_scratch(call, bytes), l->input->zero_point, bytes);
    const char *pixels = input_pixels(call, &w->input);

    const void **pointers = optest_scratch(call, rows * pieces * sizeof *pointers);
    tap *taps = allocate_taps(call, w);
    for (size_t row = 0; row < rows; row++) {
        const void **patch = pointers + row * pieces;
        for (size_t piece = 0; piece < pieces; piece++) patch[piece] = zeros;
        const size_t count = find_taps(w, row, taps);
        for (size_t t = 0; t < count; t++) patch[taps[t].index] = pixels + taps[t].pixel * bytes;
    }
    return (indirect_matrix){pointers, rows, pieces, depth};
}

static optest_status conv(optest_call *call) {
    layer l;
    window w;
    const char *problem = read_conv_args(call, &l, &w);
    if (problem) return optest_reject(call, problem);

    const size_t terms = shape_product(l.weights, 1, 4);
    const panels weights = allocate_panels(call, &l, terms);
    pack_panels(weights, &l, row_per_channel(l.weights, 0, terms), 0);
    void *output = output_pixels(call, &w.output);
    gemm(&l, point_at_patches(call, &l, &w), weights, output);
    finish_output(&w.output, output);
    return OPTEST_OK;
}

OPTEST_KERNEL(conv_2d_f32, "conv_2d", OPTEST_FLOAT32) { return conv(call); }
OPTEST_KERNEL(conv_2d_qasymm8, "conv_2d", OPTEST_QASYMM8) { return conv(call); }

/* Repeats each input channel once for each of its outputs, which leaves a multiplier of 1. */
static const void *repeat_channels(optest_call *call, const layer *l, const window *w) {
    const void *pixels = input_pixels(call, &w->input);
    const size_t multiplier = l->channels / w->input.channels, count = l->input->count;
    if (multiplier == 1) return pixels;
    void *repeated = optest_scratch(call, count * multiplier * input_element_bytes(l));
    const bool is_float = l->input->dtype == OPTEST_FLOAT32;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i * multiplier; j < (i + 1) * multiplier; j++) {
            if (is_float) {
                ((float *)repeated)[j] = ((const float *)pixels)[i];
            } else {
                ((uint8_t *)repeated)[j] = ((const uint8_t *)pixels)[i];
            }
        }
    }
    return repeated;
}

static void depthwise_float_pixel(const layer *l, panels weights, const float *input,
                                  const tap *taps, size_t count, float *output) {
    const size_t channels = l->channels;
    for (size_t c = 0; c < channels; c += PANEL_LANES) {
        const size_t lanes = min_size(channels - c, PANEL_LANES);
        const float_panel *panel = panel_at(weights, c);
        float32x4x2_t sums = load_pair(panel->bias);
        for (size_t t = 0; t < count; t++) {
            const float *pixel = input + taps[t].pixel * channels + c;
            const float32x4x2_t w = load_pair(panel->weights[taps[t].index]);
            const float32x4_t low = load_lanes(pixel, 0, min_size(lanes, LANES), OPTEST_FLOAT32);
            sums.val[0] = vfmaq_f32(sums.val[0], low, w.val[0]);
            if (lanes <= LANES) continue;
            const float32x4_t high = load_lanes(pixel, LANES, lanes - LANES, OPTEST_FLOAT32);
            sums.val[1] = vfmaq_f32(sums.val[1], high, w.val[1]);
        }
        store_float_sums(output + c, lanes, sums, l->range);
    }
}

static void depthwise_integer_pixel(const layer *l, panels weights, const uint8_t *input,
                                    const tap *taps, size_t count, byte_range range,
                                    uint8_t *output) {
    const size_t channels = l->channels;
    const uint8_t zero_point = (uint8_t)l->input->zero_point;
    for (size_t c = 0; c < channels; c += PANEL_LANES) {
        const size_t lanes = min_size(channels - c, PANEL_LANES);
        const integer_panel *panel = panel_at(weights, c);
        integer_sums sums = load_integer_bias(panel);
        for (size_t t = 0; t < count; t++) {
            const uint8x8_t x = load_byte_lanes(input + taps[t].pixel * channels + c, lanes);
            const int16x8_t w = vld1q_s16(panel->weights[taps[t].index]);
            sums = add_products(sums, centre(x, zero_point), w);
        }
        const uint8x8_t y = requantise_sums(sums, load_pair(panel->multipliers), range);
        store_byte_lanes(output + c, lanes, y);
    }
}

static optest_status depthwise(optest_call *call) {
    layer l;
    window w;
    const char *problem = read_depthwise_args(call, &l, &w);
    if (problem) return optest_reject(call, problem);

    const size_t terms = w.down.taps * w.across.taps;
    const panels weights = allocate_panels(call, &l, terms);
    pack_panels(weights, &l, row_per_term(l.weights, 0, terms, l.channels), 0);
    const byte_range range = output_range(l.output, l.range);
    const void *input = repeat_channels(call, &l, &w);
    void *output = output_pixels(call, &w.output);
    tap *taps = allocate_taps(call, &w);
    for (size_t pixel = 0; pixel < pixel_count(&w.output); pixel++) {
        const size_t count = find_taps(&w, pixel, taps), at = pixel * l.channels;
        if (l.input->dtype == OPTEST_FLOAT32) {
            depthwise_float_pixel(&l, weights, input, taps, count, (float *)output + at);
        } else {
            depthwise_integer_pixel(&l, weights, input, taps, count, range, (uint8_t *)output + at);
        }
    }
    finish_output(&w.output, output);
    return OPTEST_OK;
}

OPTEST_KERNEL(depthwise_f32, "depthwise_conv_2d", OPTEST_FLOAT32) { return depthwise(call); }
OPTEST_KERNEL(depthwise_qasymm8, "depthwise_conv_2d", OPTEST_QASYMM8) { return depthwise(call); }
