/* depthwise_conv_2d, with vectors along the channels. A tile is one panel of channels at several
 * pixels of a run, which share each load of the weights. */
#include "gemm.h"
#include "shape.h"
#include "window_runs.h"

typedef struct {
    const layer *l;
    panels weights;
    byte_range range;
    const void *input; /* floats, or int16 steps, with one channel for each of the output's */
    void *output;
} depthwise_job;

/* What the tiles of a run share. Its steps count bytes. */
typedef struct {
    const tap *taps, *end;
    size_t pixel_bytes, input_step, output_step;
    activation range;
    byte_range limits;
} run_shape;

INLINE float32x4x2_t load_float_lanes(const float *from, size_t lanes) {
    if (lanes == PANEL_LANES) return load_pair(from);
    return (float32x4x2_t){{load_lanes(from, 0, lanes, OPTEST_FLOAT32), vdupq_n_f32(0.0f)}};
}

INLINE void float_tile(run_shape s, const float_panel *panel, const char *input, char *output,
                       size_t pixels, size_t lanes) {
    float32x4x2_t sums[TILE_ROWS];
    FOR_EACH_ROW(i, pixels) sums[i] = load_float_lanes(panel->bias, lanes);
    for (const tap *t = s.taps; t != s.end;) {
        const float32x4x2_t w = load_float_lanes(panel->weights[t->index], lanes);
        const char *pixel = input + t->pixel * s.pixel_bytes;
        STEP(t, 1);
        FOR_EACH_ROW(i, pixels) {
            const float32x4x2_t x = load_float_lanes((const float *)pixel, lanes);
            if (i + 1 < pixels) STEP(pixel, s.input_step);
            sums[i].val[0] = multiply_add_lanes(sums[i].val[0], x.val[0], w.val[0], lanes);
            if (lanes <= LANES) continue;
            sums[i].val[1] = vfmaq_f32(sums[i].val[1], x.val[1], w.val[1]);
        }
    }
    FOR_EACH_ROW(i, pixels) {
        store_float_sums((float *)(output + i * s.output_step), lanes, sums[i], s.range);
    }
}

/* It loads whole vectors, for which the steps have room at their end. */
INLINE void integer_tile(run_shape s, const wide_panel *panel, const char *input, char *output,
                         size_t pixels, size_t lanes) {
    integer_sums sums[TILE_ROWS];
    FOR_EACH_ROW(i, pixels) sums[i] = load_integer_bias(&panel->head);
    for (const tap *t = s.taps; t != s.end;) {
        const int16x8_t w = vld1q_s16(panel->weights[t->index]);
        const char *pixel = input + t->pixel * s.pixel_bytes;
        STEP(t, 1);
        FOR_EACH_ROW(i, pixels) {
            sums[i] =
                add_products(sums[i], vld1q_s16((const int16_t *)(pixel + i * s.input_step)), w);
        }
    }
    const float32x4x2_t multipliers = load_pair(panel->head.multipliers);
    FOR_EACH_ROW(i, pixels) {
        const uint8x8_t y = requantise_sums(sums[i], multipliers, s.limits);
        store_byte_lanes((uint8_t *)output + i * s.output_step, lanes, y);
    }
}

/* Covers the channels of a whole panel. `pixels` is constant at each use. */
INLINE void convolve_tile(run_shape s, const void *panel, const char *input, char *output,
                          size_t pixels, bool is_float) {
    if (is_float) float_tile(s, panel, input, output, pixels, PANEL_LANES);
    if (!is_float) integer_tile(s, panel, input, output, pixels, PANEL_LANES);
}

/* One pixel of a partial panel. Floats go by four, two and one, so no lane is summed in vain. */
INLINE void convolve_tail(run_shape s, const char *panel, const char *input, char *output,
                          size_t lanes, bool is_float) {
    if (!is_float) {
        integer_tile(s, (const wide_panel *)panel, input, output, 1, lanes);
        return;
    }
    UNROLLED for (size_t part = LANES; part > 0; part /= 2) {
        if (!(lanes & part)) continue;
        float_tile(s, (const float_panel *)panel, input, output, 1, part);
        const size_t bytes = part * sizeof(float);
        panel += bytes, input += bytes, output += bytes;
    }
}

INLINE void convolve_run(const depthwise_job *job, const window_run *run, bool is_float) {
    const size_t channels = job->l->channels, whole = channels - channels % PANEL_LANES;
    const size_t in_size = is_float ? sizeof(float) : sizeof(int16_t),
                 out_size = is_float ? sizeof(float) : 1;
    const run_shape s = {
        .taps = run->taps,
        .end = run->taps + run->count,
        .pixel_bytes = channels * in_size,
        .input_step = run->input_step * channels * in_size,
        .output_step = run->output_step * channels * out_size,
        .range = job->l->range,
        .limits = job->range,
    };
    const char *input = (const char *)job->input + run->input * s.pixel_bytes;
    char *output = (char *)job->output + run->output * channels * out_size;
    const char *const panels = job->weights.memory;
    const size_t panel_bytes = job->weights.panel_bytes;
    for (size_t i = 0; whole < channels && i < run->length; i++) {
        convolve_tail(s, panel_at(&job->weights, 0, whole),
                      input + i * s.input_step + whole * in_size,
                      output + i * s.output_step + whole * out_size, channels - whole, is_float);
    }
    /* Whole tiles, then one of just the pixels that are left. */
    size_t left = run->length;
    UNROLLED for (size_t pixels = TILE_ROWS; pixels > 0; pixels--) {
        for (; left >= pixels; left -= pixels) {
            const char *panel = panels;
            for (size_t c = 0; c < whole; c += PANEL_LANES, panel += panel_bytes) {
                convolve_tile(s, panel, input + c * in_size, output + c * out_size, pixels,
                              is_float);
            }
            input += pixels * s.input_step, output += pixels * s.output_step;
        }
    }
}

static void float_run(const void *job, const window_run *run) { convolve_run(job, run, true); }
static void integer_run(const void *job, const window_run *run) { convolve_run(job, run, false); }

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

/* Widens each byte once, and not once for each tap that reads it. A vector of room follows. */
static const int16_t *centred_steps(optest_call *call, const uint8_t *bytes, size_t count,
                                    encoding e) {
    int16_t *const steps = optest_scratch(call, (count + SUM_LANES) * sizeof *steps), *to = steps;
    for (; count >= BLOCK_VECTORS * BYTE_LANES; count -= BLOCK_VECTORS * BYTE_LANES) {
        int16x8x2_t x[BLOCK_VECTORS];
        UNROLLED for (int v = 0; v < BLOCK_VECTORS; v++, bytes += BYTE_LANES) x[v] =
            load_centred(bytes, e);
        UNROLLED for (int v = 0; v < 2 * BLOCK_VECTORS; v++, to += SUM_LANES)
            vst1q_s16(to, x[v / 2].val[v % 2]);
    }
    for (size_t i = 0; i < count; i += SUM_LANES) {
        vst1q_s16(to + i, centre(load_byte_lanes(bytes + i, min_size(count - i, SUM_LANES)), e));
    }
    return steps;
}

static weight_matrix filter_matrix(const layer *l) {
    return row_per_term(l->weights, 0, shape_product(l->weights, 0, 3), l->channels);
}

static optest_status prepare(optest_call *call) {
    layer l;
    window w;
    const char *problem = read_depthwise_args(call, &l, &w);
    if (problem) return optest_reject(call, problem);
    keep_panels(call, &l, plain_format(&l), filter_matrix(&l));
    return OPTEST_OK;
}

static optest_status depthwise(optest_call *call) {
    layer l;
    window w;
    const char *problem = read_depthwise_args(call, &l, &w);
    if (problem) return optest_reject(call, problem);

    const panels weights = packed_panels(call, &l, plain_format(&l), filter_matrix(&l));
    const void *input = repeat_channels(call, &l, &w);
    if (weights.format == WIDE_PANELS) {
        const size_t count = pixel_count(&w.input) * l.channels;
        input = centred_steps(call, input, count, encoding_of(l.input));
    }
    void *output = output_pixels(call, &w.output);
    const depthwise_job job = {&l, weights, output_range(l.output, l.range), input, output};
    for_each_run(call, &w, weights.format == FLOAT_PANELS ? float_run : integer_run, &job);
    finish_output(&w.output, output);
    return OPTEST_OK;
}

REGISTER_LAYER(depthwise, "depthwise_conv_2d", .run = depthwise, .prepare = prepare)
