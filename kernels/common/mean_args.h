/* The validated arguments of mean, with any set of axes reduced to two simple loops. */
#ifndef COMMON_MEAN_ARGS_H
#define COMMON_MEAN_ARGS_H

#include "optest.h"

/* Neighbouring axes that are all reduced, or all kept, act as one. */
typedef struct {
    size_t length;
    bool reduced;
} axis_group;

/* The two innermost groups make a tile, and the input is `tiles` dense matrices of `rows` by
 * `columns`. A kernel adds each tile's row sums (if `sum_rows`) or column sums to running totals,
 * starting at mean_tile_target(), and then divides every total by `length`. */
typedef struct {
    const optest_tensor *input, *output;
    size_t length; /* inputs per output */
    size_t tiles, rows, columns;
    bool sum_rows;
    int group_count;
    axis_group groups[OPTEST_MAX_RANK]; /* innermost first */
} mean_args;

/* Returns why the case is invalid, or NULL. An empty tensor comes back as zero tiles. */
const char *read_mean_args(const optest_call *call, mean_args *args);

/* The index of the first output to which this tile contributes. */
size_t mean_tile_target(const mean_args *args, size_t tile);

/* Flipping the top bit of a qasymm8_signed value adds 128, so one unsigned kernel serves both. */
static inline uint8_t sign_flip(optest_dtype type) {
    return type == OPTEST_QASYMM8_SIGNED ? 0x80 : 0;
}

/* Writes the quantised output from totals of sign-flipped inputs, rounding once. A double holds
 * such a total exactly at any length, and needs no runtime library on 32-bit targets. */
void store_quantised_means(const mean_args *args, const double *totals);

#endif
