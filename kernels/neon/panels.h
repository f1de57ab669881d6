/* Weights repacked for vector loads, as a runtime does once when it builds a graph.
 *
 * A panel holds eight output channels: their biases, then their weights for each term of the sum.
 * The last panel is filled up with zeros, so that only stores have a tail. Every type of weight
 * becomes float, or int16 with its zero point taken off. */
#ifndef NEON_PANELS_H
#define NEON_PANELS_H

#include "integer_sums.h"
#include "layer_args.h"

enum { PANEL_LANES = SUM_LANES };

/* The weight of channel c for term k is element start + c * channel_stride + k * term_stride. */
typedef struct {
    const optest_tensor *tensor;
    size_t start, terms, channel_stride, term_stride;
} weight_matrix;

INLINE weight_matrix row_per_channel(const optest_tensor *tensor, size_t start, size_t terms) {
    return (weight_matrix){tensor, start, terms, terms, 1};
}

INLINE weight_matrix row_per_term(const optest_tensor *tensor, size_t start, size_t terms,
                                  size_t channels) {
    return (weight_matrix){tensor, start, terms, 1, channels};
}

typedef struct {
    float bias[PANEL_LANES];
    float weights[][PANEL_LANES];
} float_panel;

typedef struct {
    int32_t bias[PANEL_LANES];
    float multipliers[PANEL_LANES];
    int16_t weights[][PANEL_LANES];
} integer_panel;

/* Panels of the kind that the layer's input needs, one after another. */
typedef struct {
    char *memory;
    size_t panel_bytes;
} panels;

/* The panel that begins with this channel. */
INLINE void *panel_at(panels p, size_t channel) {
    return p.memory + channel / PANEL_LANES * p.panel_bytes;
}

panels allocate_panels(optest_call *call, const layer *l, size_t terms);
/* Writes the biases and multipliers, and the matrix from term `first` on. */
void pack_panels(panels p, const layer *l, weight_matrix matrix, size_t first);

INLINE float32x4x2_t load_pair(const float *from) {
    return (float32x4x2_t){{vld1q_f32(from), vld1q_f32(from + LANES)}};
}

INLINE integer_sums load_integer_bias(const integer_panel *panel) {
    return (integer_sums){{vld1q_s32(panel->bias), vld1q_s32(panel->bias + LANES)}};
}

/* Clamps and stores one to eight results. */
INLINE void store_float_sums(float *to, size_t lanes, float32x4x2_t sums, activation range) {
    UNROLLED for (size_t v = 0; v < 2; v++) {
        if (lanes <= v * LANES) return;
        const size_t left = lanes - v * LANES;
        const float32x4_t y = clamp(sums.val[v], range.low, range.high);
        store_lanes(to, v * LANES, left < LANES ? left : LANES, y, OPTEST_FLOAT32);
    }
}

#endif
