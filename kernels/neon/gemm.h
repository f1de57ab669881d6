/* The matrix product behind convolution, fully_connected, batch_matmul and rnn.
 *
 * The left side is indirect: each of its rows is a few pieces, found through pointers. So a
 * convolution's patches are read where they lie, with no im2col copy. */
#ifndef NEON_GEMM_H
#define NEON_GEMM_H

#include "panels.h"

/* Row r is pointers[r * pieces] to pointers[r * pieces + pieces - 1], each `depth` long. */
typedef struct {
    const void **pointers;
    size_t rows, pieces, depth;
} indirect_matrix;

/* Writes a dense matrix of lhs.rows by the layer's channels, in the layer's type. */
void gemm(const layer *l, indirect_matrix lhs, panels weights, void *output);

INLINE size_t input_element_bytes(const layer *l) {
    return l->input->dtype == OPTEST_FLOAT32 ? sizeof(float) : 1;
}

#endif
