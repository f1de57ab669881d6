/* The matrix product behind the convolutions, fully_connected, batch_matmul and rnn.
 *
 * A band of the left side's rows stays in the cache while each panel of weights passes it. Within
 * that, a tile of rows by one or two panels is summed in registers. */
#ifndef NEON_GEMM_H
#define NEON_GEMM_H

#include "panels.h"

/* A tile of one panel has two accumulators and one operand for each row, and Armv7 has half the
 * registers. */
#ifdef __aarch64__
enum { TILE_ROWS = 8 };
#else
enum { TILE_ROWS = 4 };
#endif
enum { BAND_ROWS = 64 };

/* `rows` is constant at each use. */
#define FOR_EACH_ROW(r, rows) UNROLLED for (size_t r = 0; r < TILE_ROWS; r++) if (r < (rows))

typedef struct {
    const layer *l;
    panels weights;
    byte_range range; /* of a quantised output */
    void *workspace;  /* for dot panels, a band of rows as pack_dot_rows() leaves it */
} product;

/* The best for sums of so many terms on this processor. */
panel_format gemm_format(const layer *l, size_t terms);

/* For calls of gemm() with at most `rows` rows. */
product start_product(optest_call *call, const layer *l, panels weights, size_t rows);

/* Multiplies dense rows of weights.terms elements by the panels of one group. That gives the
 * group's columns of a dense matrix of `rows` by the layer's channels, in the layer's type. */
void gemm(const product *p, size_t group, const void *lhs, size_t rows, void *output);

INLINE size_t input_element_bytes(const layer *l) {
    return l->input->dtype == OPTEST_FLOAT32 ? sizeof(float) : 1;
}

/* `length` terms of a sum, from `term` on, which lie side by side at `offset` in a row. */
typedef struct {
    size_t offset, term, length;
} stretch;

/* Rows that need not be dense, and where their results go. Terms in no stretch are left out. */
typedef struct {
    const stretch *stretches, *end;
    const float *input;
    float *output;
    size_t count, input_step, output_step;
} float_rows;

/* In gemm_float.c. Like gemm(), it writes only the group's columns. */
void float_gemm(const product *p, size_t group, const float_rows *lhs);

/* Writes the columns of a band of rows and one panel, spare ones too. */
typedef void band_function(const product *p, const uint8_t *lhs, size_t rows, const void *panel,
                           uint8_t *output, size_t stride);

/* In gemm_dot.c. */
size_t dot_workspace_bytes(size_t rows, size_t terms);
void pack_dot_rows(const product *p, const uint8_t *lhs, size_t rows);
band_function dot_band;

#endif
