/* quantize and dequantize. */
#include "numbers.h"
#include "shape.h"
#include "steps.h"

/* Loads one to eight elements. */
INLINE steps load_floats(const float *from, size_t lanes) {
    steps x = {{load_lanes(from, 0, min_size(lanes, LANES), OPTEST_FLOAT32), vdupq_n_f32(0.0f)}};
    if (lanes > LANES) x.val[1] = load_lanes(from, LANES, lanes - LANES, OPTEST_FLOAT32);
    return x;
}

INLINE steps multiply(steps x, steps factors) {
    return (steps){{vmulq_f32(x.val[0], factors.val[0]), vmulq_f32(x.val[1], factors.val[1])}};
}

INLINE steps splat_steps(float x) { return (steps){{vdupq_n_f32(x), vdupq_n_f32(x)}}; }

static void quantize_floats(const optest_tensor *input, const optest_tensor *output) {
    const steps inverse_scale = splat_steps(1.0f / output->scale);
    const encoding e = encoding_of(output);
    const float *from = input->data;
    uint8_t *to = output->data;
    for (size_t i = 0, count = input->count; i < count; i += STEP_LANES) {
        const size_t lanes = min_size(count - i, STEP_LANES);
        const steps x = multiply(load_floats(from + i, lanes), inverse_scale);
        store_byte_lanes(to + i, lanes, encode(x, e));
    }
}

static optest_status quantize(optest_call *call) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    const bool asymmetric =
        output->dtype == OPTEST_QASYMM8 || output->dtype == OPTEST_QASYMM8_SIGNED;
    if (!asymmetric || !has_shape(output, input->rank, input->shape)) {
        return optest_reject(call,
                             "output must be qasymm8 or qasymm8_signed, of the input's shape");
    }
    if (input->dtype == OPTEST_FLOAT32) {
        quantize_floats(input, output);
    } else {
        requantise_run(output, 0, input, 0, input->count);
    }
    return OPTEST_OK;
}

REGISTER_LAYER(quantize, "quantize", .run = quantize)

/* A run of elements with one scale, or with one each. */
static void dequantize_run(const optest_tensor *input, const optest_tensor *output, size_t start,
                           size_t count, const float *scales, bool one_each) {
    const uint8_t *from = (const uint8_t *)input->data + start;
    void *to = output->data;
    const optest_dtype type = output->dtype;
    const encoding e = encoding_of(input);
    const steps shared = splat_steps(scales[0]);
    for (size_t i = 0; i < count; i += STEP_LANES) {
        const size_t lanes = min_size(count - i, STEP_LANES);
        const steps scale = one_each ? load_floats(scales + i, lanes) : shared;
        const steps x = multiply(decode(load_byte_lanes(from + i, lanes), e), scale);
        store_lanes(to, start + i, min_size(lanes, LANES), x.val[0], type);
        if (lanes > LANES) store_lanes(to, start + i + LANES, lanes - LANES, x.val[1], type);
    }
}

static optest_status dequantize(optest_call *call) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    const bool real = output->dtype == OPTEST_FLOAT32 || output->dtype == OPTEST_FLOAT16;
    if (!real || !has_shape(output, input->rank, input->shape)) {
        return optest_reject(call, "output must be float32 or float16, of the input's shape");
    }
    if (!input->channel_scales) {
        dequantize_run(input, output, 0, input->count, &input->scale, false);
        return OPTEST_OK;
    }
    const size_t channels = input->shape[input->channel_axis];
    const size_t width = shape_product(input, input->channel_axis + 1, input->rank);
    for (size_t start = 0; start < input->count; start += channels * width) {
        if (width == 1) {
            dequantize_run(input, output, start, channels, input->channel_scales, true);
            continue;
        }
        for (size_t c = 0; c < channels; c++) {
            dequantize_run(input, output, start + c * width, width, input->channel_scales + c,
                           false);
        }
    }
    return OPTEST_OK;
}

OPTEST_KERNEL(dequantize_qasymm8, "dequantize", OPTEST_QASYMM8) { return dequantize(call); }

OPTEST_KERNEL(dequantize_qasymm8_signed, "dequantize", OPTEST_QASYMM8_SIGNED) {
    return dequantize(call);
}

OPTEST_KERNEL(dequantize_per_channel, "dequantize", OPTEST_QSYMM8_PER_CHANNEL) {
    return dequantize(call);
}
