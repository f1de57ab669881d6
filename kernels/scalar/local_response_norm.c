/* Local response normalisation, with each window summed afresh. */
#include "element.h"
#include "local_response_norm_args.h"

/* `start` is the first element of a [height, width] map whose elements are `inner` apart. */
static inline float sum_squares(const local_response_norm_args *args, size_t start, window rows,
                                window columns, optest_dtype type) {
    float sum = 0.0f;
    for (size_t y = rows.first; y < rows.first + rows.count; y++) {
        for (size_t x = columns.first; x < columns.first + columns.count; x++) {
            const size_t index = start + (y * args->width + x) * args->inner;
            const float value = load_element(args->input, index, type);
            sum += value * value;
        }
    }
    return sum;
}

static inline void normalize_map(const local_response_norm_args *args, size_t start,
                                 optest_dtype type) {
    for (size_t y = 0; y < args->height; y++) {
        const window rows = clip_window(y, args->radius, args->height);
        for (size_t x = 0; x < args->width; x++) {
            const window columns = clip_window(x, args->radius, args->width);
            const float sum = sum_squares(args, start, rows, columns, type);
            const float divisor = powf(args->bias + args->coefficient * sum, args->beta);
            const size_t index = start + (y * args->width + x) * args->inner;
            const float value = load_element(args->input, index, type);
            store_element(args->output, index, value / divisor, type);
        }
    }
}

static inline optest_status local_response_norm(optest_call *call, optest_dtype type) {
    local_response_norm_args args;
    const char *problem = read_local_response_norm_args(call, &args);
    if (problem) return optest_reject(call, problem);
    const size_t outer_stride = args.height * args.width * args.inner;
    for (size_t outer = 0; outer < args.outer; outer++) {
        for (size_t inner = 0; inner < args.inner; inner++) {
            normalize_map(&args, outer * outer_stride + inner, type);
        }
    }
    return OPTEST_OK;
}

OPTEST_KERNEL(local_response_norm_f32, "local_response_norm", OPTEST_FLOAT32) {
    return local_response_norm(call, OPTEST_FLOAT32);
}

OPTEST_KERNEL(local_response_norm_f16, "local_response_norm", OPTEST_FLOAT16) {
    return local_response_norm(call, OPTEST_FLOAT16);
}
