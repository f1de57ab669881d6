#include "image_args.h"

#include "shape.h"

enum { LONGEST_PADDED_AXIS = 1 << 24 };

static image describe_image(const optest_tensor *tensor, bool channels_first) {
    const size_t *shape = tensor->shape;
    if (channels_first) return (image){tensor, shape[0], shape[2], shape[3], shape[1], true};
    return (image){tensor, shape[0], shape[1], shape[2], shape[3], false};
}

const char *read_images(const optest_call *call, image *input, image *output) {
    const optest_tensor *in = optest_input(call, "input"), *out = optest_output(call, "output");
    if (!in || !out) return "input and output are required";
    if (in->rank != 4 || out->rank != 4) return "input and output must have rank 4";
    if (!shape_product(in, 1, 4)) return "only the batch may have length 0";
    if (out->dtype != in->dtype) return "output must have the input's type";
    if (out->shape[0] != in->shape[0]) return "output must have the input's batch";
    const bool channels_first = optest_is(call, "layout", "nchw");
    *input = describe_image(in, channels_first);
    *output = describe_image(out, channels_first);
    return NULL;
}

const char *check_same_pixel_format(const image *input, const image *output) {
    const optest_tensor *in = input->tensor, *out = output->tensor;
    if (output->channels != input->channels) return "output must have the input's channels";
    if (out->scale != in->scale || out->zero_point != in->zero_point) {
        return "output must have the input's scale and zero point";
    }
    return NULL;
}

static size_t pixel_bytes(const image *i) {
    return i->channels * (i->tensor->dtype == OPTEST_FLOAT32 ? sizeof(float) : 1);
}

/* Transposes each of a tensor's matrices of `rows` by `columns`. */
static void transpose(const optest_tensor *like, const void *from, void *to, size_t rows,
                      size_t columns) {
    const bool is_float = like->dtype == OPTEST_FLOAT32;
    for (size_t start = 0, count = like->count; start < count; start += rows * columns) {
        for (size_t row = 0; row < rows; row++) {
            for (size_t column = 0; column < columns; column++) {
                const size_t i = start + row * columns + column, j = start + column * rows + row;
                if (is_float) {
                    ((float *)to)[j] = ((const float *)from)[i];
                } else {
                    ((uint8_t *)to)[j] = ((const uint8_t *)from)[i];
                }
            }
        }
    }
}

void *output_pixels(optest_call *call, const image *output) {
    if (!output->channels_first) return output->tensor->data;
    return optest_scratch(call, pixel_count(output) * pixel_bytes(output));
}

const void *input_pixels(optest_call *call, const image *input) {
    void *pixels = output_pixels(call, input);
    if (input->channels_first) {
        const size_t plane = input->height * input->width;
        transpose(input->tensor, input->tensor->data, pixels, input->channels, plane);
    }
    return pixels;
}

void finish_output(const image *output, const void *pixels) {
    if (!output->channels_first) return;
    const size_t plane = output->height * output->width;
    transpose(output->tensor, pixels, output->tensor->data, plane, output->channels);
}

static size_t divide_up(size_t a, size_t b) { return (a + b - 1) / b; }

static const char *read_slide(const optest_call *call, int axis, size_t length, size_t taps,
                              slide *s) {
    size_t stride_count, dilation_count, pad_count;
    const int32_t *strides = optest_ints(call, "strides", &stride_count);
    const int32_t *dilations = optest_ints(call, "dilations", &dilation_count);
    const int32_t *pads = optest_ints(call, "pads", &pad_count);
    if (stride_count != 2 || strides[axis] < 1) return "strides must be two numbers above 0";
    if (dilation_count != 2 || dilations[axis] < 1) return "dilations must be two numbers above 0";
    if (pad_count != 4) return "pads must be four numbers";
    if (pads[axis] < 0 || pads[axis + 2] < 0) return "pads must not be negative";
    const size_t stride = strides[axis], dilation = dilations[axis];

    /* 64 bits, so that no attribute can wrap these around on a 32-bit target. */
    uint64_t before = pads[axis], padded = before + length + pads[axis + 2];
    const uint64_t extent = (uint64_t)(taps - 1) * dilation + 1;
    if (padded != length && !optest_is(call, "padding", "explicit")) {
        return "pads need explicit padding";
    }
    if (optest_is(call, "padding", "same")) {
        const uint64_t reach = (length - 1) / stride * stride + extent;
        padded = reach > length ? reach : length;
        before = (padded - length) / 2;
    }
    if (extent > padded) return "the window is larger than the padded input";
    if (padded > LONGEST_PADDED_AXIS) return "the padded input is too large";
    *s = (slide){length, taps, stride, dilation, before, (size_t)(padded - extent) / stride + 1};
    return NULL;
}

const char *read_slides(const optest_call *call, size_t height, size_t width, window *w) {
    const char *problem = read_slide(call, 0, w->input.height, height, &w->down);
    if (!problem) problem = read_slide(call, 1, w->input.width, width, &w->across);
    if (problem) return problem;
    if (w->output.height != w->down.outputs || w->output.width != w->across.outputs) {
        return "output must have one pixel for each window";
    }
    return NULL;
}

/* Taps `first` to `end` − 1 lie on the image, the first of them at `position`. */
typedef struct {
    size_t first, end, position;
} span;

static span clip_window(const slide *s, size_t output) {
    const size_t start = output * s->stride, limit = s->before + s->length;
    const size_t first = start < s->before ? divide_up(s->before - start, s->dilation) : 0;
    const size_t end = start < limit ? divide_up(limit - start, s->dilation) : 0;
    return (span){first, min_size(end, s->taps), start + first * s->dilation - s->before};
}

static bool has_empty_span(const slide *s) {
    for (size_t output = 0; output < s->outputs; output++) {
        const span clipped = clip_window(s, output);
        if (clipped.first >= clipped.end) return true;
    }
    return false;
}

bool has_empty_window(const window *w) {
    return has_empty_span(&w->down) || has_empty_span(&w->across);
}

tap *allocate_taps(optest_call *call, const window *w) {
    const size_t rows = min_size(w->down.taps, w->down.length);
    return optest_scratch(call, rows * min_size(w->across.taps, w->across.length) * sizeof(tap));
}

size_t find_taps(const window *w, size_t pixel, tap *taps) {
    const size_t line = pixel / w->output.width, sample = line / w->output.height;
    const span rows = clip_window(&w->down, line % w->output.height);
    const span columns = clip_window(&w->across, pixel % w->output.width);
    size_t count = 0, y = sample * w->input.height + rows.position;
    for (size_t row = rows.first; row < rows.end; row++, y += w->down.dilation) {
        size_t x = columns.position;
        for (size_t column = columns.first; column < columns.end; column++) {
            taps[count++] = (tap){y * w->input.width + x, row * w->across.taps + column};
            x += w->across.dilation;
        }
    }
    return count;
}
