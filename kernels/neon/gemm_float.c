/* The float32 matrix product. It reads the rows of its left side where they lie. */
#include "gemm.h"

/* On AArch64 a tile is 16 accumulators, which leaves room for eight terms of each row and four
 * vectors of weights. That is 12 loads for 128 multiply-adds. */
#ifdef __aarch64__
enum { TILE_PANELS = 2, STEP_TERMS = 2 * LANES };
#else
enum { TILE_PANELS = 1, STEP_TERMS = LANES };
#endif
enum { FLOAT_ROWS = 4, TILE_LANES = TILE_PANELS * PANEL_LANES };

/* Here `rows`, `lanes` and `terms` are constant at each use. */
#define FOR_EACH_PANEL(n, lanes)                                                                   \
    UNROLLED for (size_t n = 0; n < TILE_PANELS; n++) if (n * PANEL_LANES < (lanes))

/* Some channels, from the first one's place in its panel on. */
typedef struct {
    const float *bias;
    size_t panel_step;
    float *output;
    activation range;
} columns;

typedef struct {
    float32x4x2_t sums[FLOAT_ROWS][TILE_PANELS];
    const float *from[FLOAT_ROWS], *weights[TILE_PANELS];
} tile;

/* Up to a vector, or two whole ones. load_pair() would tie them to neighbouring registers, and
 * accumulators that start so are spilled. */
INLINE float32x4x2_t load_floats(const float *from, size_t lanes) {
    const float32x4_t low = load_lanes(from, 0, min_size(lanes, LANES), OPTEST_FLOAT32);
    return (float32x4x2_t){{low, lanes > LANES ? vld1q_f32(from + LANES) : low}};
}

/* With x from a constant lane, these become multiplications by element. */
INLINE float32x4x2_t add_scaled(float32x4x2_t sums, float32x4x2_t w, float x, size_t lanes) {
    sums.val[0] = multiply_add_lanes(sums.val[0], w.val[0], vdupq_n_f32(x), lanes);
    if (lanes > LANES) sums.val[1] = vfmaq_f32(sums.val[1], w.val[1], vdupq_n_f32(x));
    return sums;
}

/* One term, or one or two vectors of them. */
INLINE void add_terms(tile *t, size_t rows, size_t lanes, size_t terms) {
    float32x4x2_t x[FLOAT_ROWS];
    FOR_EACH_ROW(r, rows) {
        x[r] = terms > LANES ? load_pair(t->from[r]) : load_floats(t->from[r], terms);
        STEP(t->from[r], terms);
    }
    /* One load brings two terms of a whole panel. */
    const size_t together = lanes >= PANEL_LANES && terms > 1 ? 2 : 1;
    UNROLLED for (size_t k = 0; k < terms; k += together) FOR_EACH_PANEL(n, lanes) {
        float32x4x2_t w[2];
        if (together == 2) {
            const block both = load_block(t->weights[n], 0, BLOCK_LANES, OPTEST_FLOAT32);
            w[0] = (float32x4x2_t){{both.val[0], both.val[1]}};
            w[1] = (float32x4x2_t){{both.val[2], both.val[3]}};
        } else {
            w[0] = load_floats(t->weights[n], min_size(lanes, PANEL_LANES));
        }
        STEP(t->weights[n], together * PANEL_LANES);
        UNROLLED for (size_t i = 0; i < together; i++) FOR_EACH_ROW(r, rows) {
            const float term = x[r].val[(k + i) / LANES][(k + i) % LANES];
            t->sums[r][n] = add_scaled(t->sums[r][n], w[i], term, lanes);
        }
    }
}

INLINE void float_tile(float_rows lhs, size_t rows, columns c, size_t lanes) {
    const size_t panel_lanes = min_size(lanes, PANEL_LANES);
    tile t;
    FOR_EACH_ROW(r, rows) FOR_EACH_PANEL(n, lanes) {
        t.sums[r][n] = load_floats(c.bias + n * c.panel_step, panel_lanes);
    }
    for (const stretch *s = lhs.stretches; s != lhs.end; s++) {
        const float *weights = c.bias + PANEL_LANES + s->term * PANEL_LANES;
        FOR_EACH_PANEL(n, lanes) t.weights[n] = weights + n * c.panel_step;
        FOR_EACH_ROW(r, rows) t.from[r] = lhs.input + s->offset + r * lhs.input_step;
        const size_t depth = s->length;
        for (size_t left = depth / STEP_TERMS; left > 0; left--) {
            add_terms(&t, rows, lanes, STEP_TERMS);
        }
        if (depth % STEP_TERMS >= LANES) add_terms(&t, rows, lanes, LANES);
        for (size_t left = depth % LANES; left > 0; left--) add_terms(&t, rows, lanes, 1);
    }
    FOR_EACH_ROW(r, rows) FOR_EACH_PANEL(n, lanes) {
        float *to = c.output + r * lhs.output_step + n * PANEL_LANES;
        store_float_sums(to, panel_lanes, t.sums[r][n], c.range);
    }
}

/* Takes tiles of `lanes` channels from `channel` on, while they fit. Returns the next channel. */
INLINE size_t float_tiles(const product *p, size_t group, const float_rows *band, size_t channel,
                          size_t lanes) {
    for (; channel + lanes <= p->weights.group_channels; channel += lanes) {
        const float_panel *panel = panel_at(&p->weights, group, channel);
        float_rows lhs = *band;
        columns c = {panel->bias + channel % PANEL_LANES, p->weights.panel_bytes / sizeof(float),
                     lhs.output + group * p->weights.group_channels + channel, p->l->range};
        for (; lhs.count >= FLOAT_ROWS; lhs.count -= FLOAT_ROWS) {
            float_tile(lhs, FLOAT_ROWS, c, lanes);
            lhs.input += FLOAT_ROWS * lhs.input_step, c.output += FLOAT_ROWS * lhs.output_step;
        }
        for (; lhs.count > 0; lhs.count--) {
            float_tile(lhs, 1, c, lanes);
            lhs.input += lhs.input_step, c.output += lhs.output_step;
        }
    }
    return channel;
}

/* Ever narrower tiles, so that no lane is computed in vain. */
static void float_band(const product *p, size_t group, const float_rows *band) {
    size_t channel = float_tiles(p, group, band, 0, TILE_LANES);
    if (TILE_PANELS > 1) channel = float_tiles(p, group, band, channel, PANEL_LANES);
    channel = float_tiles(p, group, band, channel, LANES);
    channel = float_tiles(p, group, band, channel, 2);
    float_tiles(p, group, band, channel, 1);
}

void float_gemm(const product *p, size_t group, const float_rows *lhs) {
    float_rows band = *lhs;
    for (size_t row = 0; row < lhs->count; row += BAND_ROWS) {
        band.count = min_size(lhs->count - row, BAND_ROWS);
        band.input = lhs->input + row * lhs->input_step;
        band.output = lhs->output + row * lhs->output_step;
        float_band(p, group, &band);
    }
}
