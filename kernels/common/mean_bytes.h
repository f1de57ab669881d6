/* How vector kernels take the mean of qasymm8 and qasymm8_signed.
 * Sums are exact: they grow in 16-bit lanes, which are emptied before they can wrap. */
#ifndef COMMON_MEAN_BYTES_H
#define COMMON_MEAN_BYTES_H

#include "inline.h"
#include "mean_args.h"
#include "shape.h"

enum { BYTES_PER_SUM = 256 /* 256 * 255 < 2^16 */ };

/* The file that includes this defines these two. The second gets at most BYTES_PER_SUM rows. */
INLINE double sum_bytes(const uint8_t *bytes, size_t count, uint8_t flip);
INLINE void add_byte_columns(const uint8_t *bytes, size_t rows, size_t columns, double *totals,
                             uint8_t flip);

INLINE void add_byte_tile(const mean_args *args, const uint8_t *bytes, double *totals,
                          uint8_t flip) {
    const size_t rows = args->rows, columns = args->columns;
    if (args->sum_rows) {
        for (size_t row = 0; row < rows; row++) {
            totals[row] += sum_bytes(bytes + row * columns, columns, flip);
        }
        return;
    }
    for (size_t row = 0; row < rows; row += BYTES_PER_SUM) {
        const size_t band = min_size(rows - row, BYTES_PER_SUM);
        add_byte_columns(bytes + row * columns, band, columns, totals, flip);
    }
}

INLINE optest_status quantised_mean(optest_call *call, optest_dtype type) {
    mean_args args;
    const char *problem = read_mean_args(call, &args);
    if (problem) return optest_reject(call, problem);

    const size_t count = args.output->count;
    double *totals = optest_scratch(call, count * sizeof *totals);
    for (size_t i = 0; i < count; i++) totals[i] = 0.0;
    for (size_t tile = 0; tile < args.tiles; tile++) {
        const uint8_t *bytes = (const uint8_t *)args.input->data + tile * args.rows * args.columns;
        add_byte_tile(&args, bytes, totals + mean_tile_target(&args, tile), sign_flip(type));
    }
    store_quantised_means(&args, totals);
    return OPTEST_OK;
}

#endif
