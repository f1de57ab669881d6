/* The mean over any axes. mean_args.h reduces them to the row or column sums of tiles. */
#include "element.h"
#include "mean_args.h"

static inline bool is_quantised(optest_dtype type) {
    return type == OPTEST_QASYMM8 || type == OPTEST_QASYMM8_SIGNED;
}

static inline double load_term(const void *data, size_t index, optest_dtype type) {
    if (is_quantised(type)) return ((const uint8_t *)data)[index] ^ sign_flip(type);
    return load_element(data, index, type);
}

static inline void add_tile(const mean_args *args, size_t tile, double *totals, optest_dtype type) {
    size_t index = tile * args->rows * args->columns;
    for (size_t row = 0; row < args->rows; row++) {
        for (size_t column = 0; column < args->columns; column++) {
            totals[args->sum_rows ? row : column] += load_term(args->input->data, index++, type);
        }
    }
}

static inline optest_status mean(optest_call *call, optest_dtype type) {
    mean_args args;
    const char *problem = read_mean_args(call, &args);
    if (problem) return optest_reject(call, problem);

    const size_t count = args.output->count;
    double *totals = optest_scratch(call, count * sizeof *totals);
    for (size_t i = 0; i < count; i++) totals[i] = 0.0;
    for (size_t tile = 0; tile < args.tiles; tile++) {
        add_tile(&args, tile, totals + mean_tile_target(&args, tile), type);
    }

    if (is_quantised(type)) {
        store_quantised_means(&args, totals);
        return OPTEST_OK;
    }
    for (size_t i = 0; i < count; i++) {
        store_element(args.output->data, i, (float)(totals[i] / (double)args.length), type);
    }
    return OPTEST_OK;
}

OPTEST_KERNEL(mean_f32, "mean", OPTEST_FLOAT32) { return mean(call, OPTEST_FLOAT32); }
OPTEST_KERNEL(mean_f16, "mean", OPTEST_FLOAT16) { return mean(call, OPTEST_FLOAT16); }
OPTEST_KERNEL(mean_qasymm8, "mean", OPTEST_QASYMM8) { return mean(call, OPTEST_QASYMM8); }

OPTEST_KERNEL(mean_qasymm8_signed, "mean", OPTEST_QASYMM8_SIGNED) {
    return mean(call, OPTEST_QASYMM8_SIGNED);
}
