/* A tile is four rows by one panel: eight accumulators, which fit Armv7's registers too. */
#include "gemm.h"

#include "shape.h"

enum { TILE_ROWS = 4 };

#define FOR_EACH_ROW(r) UNROLLED for (size_t r = 0; r < TILE_ROWS; r++)

/* Past the last row a tile repeats it, so that the inner loops have no tail in that direction. */
INLINE const void *piece_of(indirect_matrix lhs, size_t row, size_t piece) {
    return lhs.pointers[min_size(row, lhs.rows - 1) * lhs.pieces + piece];
}

/* With x from a constant lane, these become multiplications by element. */
INLINE float32x4x2_t add_scaled(float32x4x2_t sums, float32x4x2_t weights, float x) {
    return (float32x4x2_t){{vfmaq_f32(sums.val[0], weights.val[0], vdupq_n_f32(x)),
                            vfmaq_f32(sums.val[1], weights.val[1], vdupq_n_f32(x))}};
}

static void float_tile(const layer *l, indirect_matrix lhs, size_t row, const float_panel *panel,
                       size_t lanes, float *output) {
    float32x4x2_t sums[TILE_ROWS];
    FOR_EACH_ROW(r) sums[r] = load_pair(panel->bias);
    const float(*weights)[PANEL_LANES] = panel->weights;
    for (size_t piece = 0; piece < lhs.pieces; piece++, weights += lhs.depth) {
        const float *rows[TILE_ROWS];
        FOR_EACH_ROW(r) rows[r] = piece_of(lhs, row + r, piece);
        size_t k = 0;
        for (; k + LANES <= lhs.depth; k += LANES) {
            float32x4_t x[TILE_ROWS];
            FOR_EACH_ROW(r) x[r] = vld1q_f32(rows[r] + k);
            UNROLLED for (int lane = 0; lane < LANES; lane++) {
                const float32x4x2_t w = load_pair(weights[k + lane]);
                FOR_EACH_ROW(r) sums[r] = add_scaled(sums[r], w, x[r][lane]);
            }
        }
        for (; k < lhs.depth; k++) {
            const float32x4x2_t w = load_pair(weights[k]);
            FOR_EACH_ROW(r) sums[r] = add_scaled(sums[r], w, rows[r][k]);
        }
    }
    FOR_EACH_ROW(r) {
        if (row + r >= lhs.rows) return;
        store_float_sums(output + (row + r) * l->channels, lanes, sums[r], l->range);
    }
}

static void integer_tile(const layer *l, indirect_matrix lhs, size_t row,
                         const integer_panel *panel, size_t lanes, byte_range range,
                         uint8_t *output) {
    const uint8_t zero_point = (uint8_t)l->input->zero_point;
    integer_sums sums[TILE_ROWS];
    FOR_EACH_ROW(r) sums[r] = load_integer_bias(panel);
    const int16_t(*weights)[PANEL_LANES] = panel->weights;
    for (size_t piece = 0; piece < lhs.pieces; piece++, weights += lhs.depth) {
        const uint8_t *rows[TILE_ROWS];
        FOR_EACH_ROW(r) rows[r] = piece_of(lhs, row + r, piece);
        size_t k = 0;
        for (; k + SUM_LANES <= lhs.depth; k += SUM_LANES) {
            int16x8_t x[TILE_ROWS];
            FOR_EACH_ROW(r) x[r] = centre(vld1_u8(rows[r] + k), zero_point);
            UNROLLED for (int lane = 0; lane < SUM_LANES; lane++) {
                const int16x8_t w = vld1q_s16(weights[k + lane]);
                FOR_EACH_ROW(r) sums[r] = add_products(sums[r], w, vdupq_n_s16(x[r][lane]));
            }
        }
        for (; k < lhs.depth; k++) {
            const int16x8_t w = vld1q_s16(weights[k]);
            FOR_EACH_ROW(r)
            sums[r] = add_products(sums[r], w, vdupq_n_s16(rows[r][k] - zero_point));
        }
    }
    const float32x4x2_t multipliers = load_pair(panel->multipliers);
    FOR_EACH_ROW(r) {
        if (row + r >= lhs.rows) return;
        const uint8x8_t y = requantise_sums(sums[r], multipliers, range);
        store_byte_lanes(output + (row + r) * l->channels, lanes, y);
    }
}

void gemm(const layer *l, indirect_matrix lhs, panels weights, void *output) {
    const byte_range range = output_range(l->output, l->range);
    /* One panel stays in the cache while the rows stream past it. */
    for (size_t c = 0; c < l->channels; c += PANEL_LANES) {
        const size_t lanes = min_size(l->channels - c, PANEL_LANES);
        const void *panel = panel_at(weights, c);
        for (size_t row = 0; row < lhs.rows; row += TILE_ROWS) {
            if (l->input->dtype == OPTEST_FLOAT32) {
                float_tile(l, lhs, row, panel, lanes, (float *)output + c);
            } else {
                integer_tile(l, lhs, row, panel, lanes, range, (uint8_t *)output + c);
            }
        }
    }
}
