/* The mean over any axes. mean_args.h reduces them to the row or column sums of tiles. */
#include "mean_args.h"
#include "mean_bytes.h"
#include "strip.h"

/* float32 and float16, both summed in float32. */

INLINE void add_strip(const void *input, strip s, float *totals, optest_dtype type) {
    const block sums = sum_columns(input, s, type);
    block total = load_block(totals, 0, s.lanes, OPTEST_FLOAT32);
    FOR_EACH_VECTOR(v, s) total.val[v] = vaddq_f32(total.val[v], sums.val[v]);
    store_block(totals, 0, s.lanes, total, OPTEST_FLOAT32);
}

INLINE void add_float_tile(const mean_args *args, size_t start, float *totals, optest_dtype type) {
    const void *input = args->input->data;
    const size_t rows = args->rows, columns = args->columns;
    if (args->sum_rows) {
        for (size_t row = 0; row < rows; row++) {
            totals[row] += sum_run(input, split_run(start + row * columns, columns), type);
        }
        return;
    }
    size_t c = 0;
    for (; c + BLOCK_LANES <= columns; c += BLOCK_LANES) {
        add_strip(input, wide_strip(start + c, rows, columns), totals + c, type);
    }
    for (; c < columns; c += LANES) {
        add_strip(input, narrow_strip(start + c, rows, columns, columns - c), totals + c, type);
    }
}

INLINE optest_status float_mean(optest_call *call, optest_dtype type) {
    mean_args args;
    const char *problem = read_mean_args(call, &args);
    if (problem) return optest_reject(call, problem);

    const size_t count = args.output->count;
    float *totals = optest_scratch(call, count * sizeof *totals);
    for (size_t i = 0; i < count; i++) totals[i] = 0.0f;
    for (size_t tile = 0; tile < args.tiles; tile++) {
        const size_t start = tile * args.rows * args.columns;
        add_float_tile(&args, start, totals + mean_tile_target(&args, tile), type);
    }

    const float32x4_t length = vdupq_n_f32((float)args.length);
    for (size_t i = 0; i < count; i += LANES) {
        const size_t lanes = min_size(count - i, LANES);
        const float32x4_t total = load_lanes(totals, i, lanes, OPTEST_FLOAT32);
        store_lanes(args.output->data, i, lanes, divide(total, length), type);
    }
    return OPTEST_OK;
}

OPTEST_KERNEL(mean_f32, "mean", OPTEST_FLOAT32) { return float_mean(call, OPTEST_FLOAT32); }
OPTEST_KERNEL(mean_f16, "mean", OPTEST_FLOAT16) { return float_mean(call, OPTEST_FLOAT16); }

/* qasymm8 and qasymm8_signed, for mean_bytes.h. */

enum { BYTE_LANES = 16 };

INLINE uint8x16_t load_bytes(const uint8_t *from, uint8_t flip) {
    return veorq_u8(vld1q_u8(from), vdupq_n_u8(flip));
}

INLINE double sum_bytes(const uint8_t *bytes, size_t count, uint8_t flip) {
    double total = 0.0;
    for (size_t vectors = count / BYTE_LANES; vectors > 0;) {
        /* A pairwise add puts two bytes into each lane. */
        const size_t steps = min_size(vectors, BYTES_PER_SUM / 2);
        uint16x8_t sums = vdupq_n_u16(0);
        for (size_t step = 0; step < steps; step++, bytes += BYTE_LANES) {
            sums = vpadalq_u8(sums, load_bytes(bytes, flip));
        }
        const uint64x2_t halves = vpaddlq_u32(vpaddlq_u16(sums));
        total += (uint32_t)(vgetq_lane_u64(halves, 0) + vgetq_lane_u64(halves, 1));
        vectors -= steps;
    }
    uint32_t tail = 0;
    for (size_t i = 0; i < count % BYTE_LANES; i++) tail += bytes[i] ^ flip;
    return total + tail;
}

INLINE void add_byte_columns(const uint8_t *bytes, size_t rows, size_t columns, double *totals,
                             uint8_t flip) {
    size_t c = 0;
    for (; c + BYTE_LANES <= columns; c += BYTE_LANES) {
        uint16x8_t low = vdupq_n_u16(0), high = vdupq_n_u16(0);
        for (size_t row = 0; row < rows; row++) {
            const uint8x16_t x = load_bytes(bytes + row * columns + c, flip);
            low = vaddw_u8(low, vget_low_u8(x));
            high = vaddw_u8(high, vget_high_u8(x));
        }
        uint16_t sums[BYTE_LANES];
        vst1q_u16(sums, low);
        vst1q_u16(sums + BYTE_LANES / 2, high);
        for (size_t lane = 0; lane < BYTE_LANES; lane++) totals[c + lane] += sums[lane];
    }
    for (; c < columns; c++) {
        uint32_t sum = 0;
        for (size_t row = 0; row < rows; row++) sum += bytes[row * columns + c] ^ flip;
        totals[c] += sum;
    }
}

OPTEST_KERNEL(mean_qasymm8, "mean", OPTEST_QASYMM8) { return quantised_mean(call, OPTEST_QASYMM8); }

OPTEST_KERNEL(mean_qasymm8_signed, "mean", OPTEST_QASYMM8_SIGNED) {
    return quantised_mean(call, OPTEST_QASYMM8_SIGNED);
}
