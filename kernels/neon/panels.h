/* Weights repacked for vector loads: once, in the prepare step, if they are constant.
 *
 * A panel holds eight output channels: their biases, then their weights for each term of the sum.
 * The last panel of a group is filled up with zeros, so that only stores have a tail. */
#ifndef NEON_PANELS_H
#define NEON_PANELS_H

#include "integer_sums.h"
#include "layer_args.h"
#include "shape.h"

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

/* For a float input, whatever the type of the weights. */
typedef struct {
    float bias[PANEL_LANES];
    float weights[][PANEL_LANES];
} float_panel;

typedef struct {
    int32_t bias[PANEL_LANES];
    float multipliers[PANEL_LANES];
} integer_head;

/* The weights have their zero point taken off. */
typedef struct {
    integer_head head;
    int16_t weights[][PANEL_LANES];
} wide_panel;

/* Signed bytes, four terms of a channel side by side, as sdot takes them. Zeros fill up the terms
 * to a multiple of QUAD. */
enum { QUAD = 4 };

typedef struct {
    integer_head head;
    int8_t weights[][PANEL_LANES][QUAD];
} dot_panel;

typedef enum { FLOAT_PANELS, WIDE_PANELS, DOT_PANELS } panel_format;

/* The panels of each group in turn. */
typedef struct {
    panel_format format;
    size_t terms, group_channels, panel_bytes, group_bytes;
    char *memory;
} panels;

INLINE size_t round_up(size_t x, size_t unit) { return (x + unit - 1) / unit * unit; }

/* The panel that begins with this channel of a group. */
INLINE void *panel_at(const panels *p, size_t group, size_t channel) {
    return p->memory + group * p->group_bytes + channel / PANEL_LANES * p->panel_bytes;
}

/* Float or wide. */
INLINE panel_format plain_format(const layer *l) {
    return l->input->dtype == OPTEST_FLOAT32 ? FLOAT_PANELS : WIDE_PANELS;
}

/* In scratch memory, and not yet packed. */
panels allocate_panels(optest_call *call, const layer *l, panel_format format, size_t terms);
/* Writes the biases and multipliers, and the matrix from term `first` on. Only float and wide
 * panels can be packed in several parts. */
void pack_panels(const panels *p, const layer *l, weight_matrix matrix, size_t first);

/* The prepare step: packs the matrix, unless the weights or the bias come only with a run. */
void keep_panels(optest_call *call, const layer *l, panel_format format, weight_matrix matrix);
/* In a run: what keep_panels() packed, or else the matrix, packed now. */
panels packed_panels(optest_call *call, const layer *l, panel_format format, weight_matrix matrix);

/* In gemm_dot.c. It also takes what the zero points add to each sum off the bias. */
void pack_dot_weights(dot_panel *panel, const layer *l, weight_matrix matrix, size_t lanes);

INLINE float32x4x2_t load_pair(const float *from) {
#ifdef __aarch64__
    return vld1q_f32_x2(from);
#else
    return (float32x4x2_t){{vld1q_f32(from), vld1q_f32(from + LANES)}};
#endif
}

INLINE integer_sums load_integer_bias(const integer_head *head) {
    return (integer_sums){{vld1q_s32(head->bias), vld1q_s32(head->bias + LANES)}};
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
