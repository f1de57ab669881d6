#include "gemm.h"

#include "copy.h"
#include "processor.h"

INLINE void wide_tile(const uint8_t *lhs, size_t rows, size_t depth, const wide_panel *panel,
                      encoding e, byte_range range, uint8_t *output, size_t stride) {
    integer_sums sums[TILE_ROWS];
    FOR_EACH_ROW(r, rows) sums[r] = load_integer_bias(&panel->head);
    const int16_t (*weights)[PANEL_LANES] = panel->weights;
    for (size_t left = depth / SUM_LANES; left > 0; left--) {
        int16x8_t x[TILE_ROWS];
        FOR_EACH_ROW(r, rows) x[r] = centre(vld1_u8(lhs + r * depth), e);
        UNROLLED for (int lane = 0; lane < SUM_LANES; lane++) {
            const int16x8_t w = vld1q_s16(weights[lane]);
            FOR_EACH_ROW(r, rows) sums[r] = add_products(sums[r], w, vdupq_n_s16(x[r][lane]));
        }
        lhs += SUM_LANES, weights += SUM_LANES;
    }
    for (size_t k = 0; k < depth % SUM_LANES; k++) {
        const int16x8_t w = vld1q_s16(weights[k]);
        FOR_EACH_ROW(r, rows) {
            sums[r] = add_products(sums[r], w, centre(vld1_dup_u8(lhs + r * depth + k), e));
        }
    }
    const float32x4x2_t multipliers = load_pair(panel->head.multipliers);
    FOR_EACH_ROW(r, rows) {
        vst1_u8(output + r * stride, requantise_sums(sums[r], multipliers, range));
    }
}

static void wide_band(const product *p, const uint8_t *lhs, size_t rows, const void *panel,
                      uint8_t *output, size_t stride) {
    const size_t depth = p->weights.terms;
    const encoding e = encoding_of(p->l->input);
    const byte_range range = p->range;
    for (; rows >= TILE_ROWS; rows -= TILE_ROWS) {
        wide_tile(lhs, TILE_ROWS, depth, panel, e, range, output, stride);
        lhs += TILE_ROWS * depth, output += TILE_ROWS * stride;
    }
    for (; rows > 0; rows--, lhs += depth, output += stride) {
        wide_tile(lhs, 1, depth, panel, e, range, output, stride);
    }
}

/* sdot needs the rows repacked. For less than a vector, that is cheap only in whole quads. */
panel_format gemm_format(const layer *l, size_t terms) {
    const panel_format plain = plain_format(l);
    const bool packs_well = terms >= BYTE_LANES || terms % QUAD == 0;
    return plain == WIDE_PANELS && packs_well && has_dot_product() ? DOT_PANELS : plain;
}

product start_product(optest_call *call __attribute__((unused)), const layer *l, panels weights,
                      size_t rows __attribute__((unused))) {
    product p = {l, weights, output_range(l->output, l->range), NULL};
#ifdef __aarch64__
    if (weights.format == DOT_PANELS) {
        const size_t bytes = dot_workspace_bytes(min_size(rows, BAND_ROWS), weights.terms);
        p.workspace = optest_scratch(call, bytes);
    }
#endif
    return p;
}

static void byte_band(const product *p, size_t group, const uint8_t *lhs, size_t rows,
                      uint8_t *output) {
    band_function *multiply = wide_band;
#ifdef __aarch64__
    if (p->weights.format == DOT_PANELS) {
        pack_dot_rows(p, lhs, rows);
        multiply = dot_band;
    }
#endif
    const size_t stride = p->l->channels;
    const char *panel = panel_at(&p->weights, group, 0);
    size_t left = p->weights.group_channels;
    for (; left >= PANEL_LANES; left -= PANEL_LANES) {
        multiply(p, lhs, rows, panel, output, stride);
        panel += p->weights.panel_bytes, output += PANEL_LANES;
    }
    if (left == 0) return;
    uint8_t spare[BAND_ROWS][PANEL_LANES];
    multiply(p, lhs, rows, panel, spare[0], PANEL_LANES);
    copy_rows(output, stride, spare, PANEL_LANES, left, rows);
}

void gemm(const product *p, size_t group, const void *lhs, size_t rows, void *output) {
    const size_t depth = p->weights.terms, channels = p->l->channels;
    if (p->weights.format == FLOAT_PANELS) {
        const stretch whole = {.length = depth};
        float_gemm(p, group, &(float_rows){&whole, &whole + 1, lhs, output, rows, depth, channels});
        return;
    }
    uint8_t *columns = (uint8_t *)output + group * p->weights.group_channels;
    for (size_t row = 0; row < rows; row += BAND_ROWS) {
        byte_band(p, group, (const uint8_t *)lhs + row * depth, min_size(rows - row, BAND_ROWS),
                  columns + row * channels);
    }
}
