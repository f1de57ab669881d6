/* The quantised matrix product with sdot, for AArch64 processors that have it.
 *
 * Both sides are packed as signed bytes x and w, with zero points zx and zw. Modulo 2^32,
 *
 *     sum (x - zx) (w - zw) = sum x w - zw * sum x - zx * sum (w - zw).
 *
 * The last term goes into a channel's bias, and the one before it starts each row's sums. */
#include "gemm.h"

#ifdef __aarch64__

enum { VECTOR_QUADS = BYTE_LANES / QUAD };

/* What makes a tensor's bytes signed, and its zero point after that. */
static uint8_t sign_flip(const optest_tensor *tensor) { return encoding_of(tensor).flip ^ 0x80; }
static int32_t signed_zero(const optest_tensor *tensor) {
    return encoding_of(tensor).zero_point - 128;
}

INLINE int8x16_t load_signed(const void *from, uint8_t flip) {
    return vreinterpretq_s8_u8(veorq_u8(vld1q_u8(from), vdupq_n_u8(flip)));
}

/* Puts one channel's bytes in their places, as they are. */
static void scatter_channel(int8_t (*to)[PANEL_LANES][QUAD], size_t lane, const int8_t *from,
                            size_t terms, size_t stride) {
    for (; terms >= QUAD; terms -= QUAD, to++, from += QUAD * stride) {
        if (stride == 1) {
            __builtin_memcpy((*to)[lane], from, QUAD);
        } else {
            UNROLLED for (size_t k = 0; k < QUAD; k++) to[0][lane][k] = from[k * stride];
        }
    }
    for (size_t k = 0; k < terms; k++) to[0][lane][k] = from[k * stride];
}

void pack_dot_weights(dot_panel *panel, const layer *l, weight_matrix m, size_t lanes) {
    const uint8_t flip = sign_flip(m.tensor);
    const size_t quads = round_up(m.terms, QUAD) / QUAD, whole = m.terms / QUAD;
    /* The filling becomes zeros when all is flipped. */
    __builtin_memset(panel->weights + whole, flip, (quads - whole) * sizeof *panel->weights);
    const int8_t *from = (const int8_t *)m.tensor->data + m.start;
    for (size_t lane = 0; lane < lanes; lane++, from += m.channel_stride) {
        scatter_channel(panel->weights, lane, from, m.terms, m.term_stride);
    }

    const int32x4_t start = vdupq_n_s32((int32_t)(m.terms * (size_t)-signed_zero(m.tensor)));
    integer_sums totals = {{start, start}};
    for (size_t quad = 0; quad < quads; quad++) {
        UNROLLED for (int v = 0; v < 2; v++) {
            const int8x16_t w = load_signed(panel->weights[quad] + v * LANES, flip);
            vst1q_s8((int8_t *)(panel->weights[quad] + v * LANES), w);
            totals.val[v] = vdotq_s32(totals.val[v], w, vdupq_n_s8(1));
        }
    }
    const integer_sums bias = load_integer_bias(&panel->head);
    UNROLLED for (int v = 0; v < 2; v++) {
        const int32x4_t folded = vmlsq_n_s32(bias.val[v], totals.val[v], signed_zero(l->input));
        vst1q_s32(panel->head.bias + v * LANES, folded);
    }
}

/* A tile of the left side: the start of each row's sums, then a vector of each row in turn. */
typedef struct {
    int32_t starts[TILE_ROWS];
    int8_t vectors[][TILE_ROWS][BYTE_LANES];
} row_tile;

static size_t tile_bytes(size_t terms) {
    return sizeof(row_tile) + round_up(terms, BYTE_LANES) * TILE_ROWS;
}

size_t dot_workspace_bytes(size_t rows, size_t terms) {
    return round_up(rows, TILE_ROWS) / TILE_ROWS * tile_bytes(terms);
}

/* Rows of one to three whole quads, and then zeros. */
INLINE void load_short_rows(int8x16_t *x, const uint8_t **from, size_t rows, size_t depth,
                            uint8_t flip) {
    uint32x4_t quads[TILE_ROWS];
    FOR_EACH_ROW(r, rows) quads[r] = vreinterpretq_u32_u8(vdupq_n_u8(flip));
    UNROLLED for (size_t q = 0; q < VECTOR_QUADS - 1; q++) {
        if (q * QUAD < depth) FOR_EACH_ROW(r, rows) {
                uint32_t quad;
                __builtin_memcpy(&quad, from[r] + q * QUAD, QUAD);
                quads[r][q] = quad;
            }
    }
    FOR_EACH_ROW(r, rows) x[r] = load_signed(quads + r, flip);
}

/* The `left` terms after a row's whole vectors, and then zeros: its last 16 bytes, shifted down. */
INLINE int8x16_t load_row_end(const uint8_t *from, size_t left, uint8_t flip) {
    const uint8_t packed = BYTE_LANES - left;
    const uint8x16_t position = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vqtbl1q_s8(load_signed(from - packed, flip), vaddq_u8(position, vdupq_n_u8(packed)));
}

/* Fills `rows` places of a tile from `first` on. */
INLINE void pack_rows(row_tile *tile, size_t first, size_t rows, const uint8_t *lhs, size_t depth,
                      uint8_t flip, int32_t weight_zero) {
    int32x4_t totals[TILE_ROWS];
    FOR_EACH_ROW(r, rows) totals[r] = vdupq_n_s32(0);
    int8_t (*to)[BYTE_LANES] = tile->vectors[0] + first;
    const uint8_t *from[TILE_ROWS];
    FOR_EACH_ROW(r, rows) from[r] = lhs + r * depth;
    for (size_t left = depth / BYTE_LANES; left > 0; left--, to += TILE_ROWS) {
        int8x16_t x[TILE_ROWS];
        FOR_EACH_ROW(r, rows) {
            x[r] = load_signed(from[r], flip);
            STEP(from[r], BYTE_LANES);
        }
        FOR_EACH_ROW(r, rows) vst1q_s8(to[r], x[r]);
        FOR_EACH_ROW(r, rows) totals[r] = vdotq_s32(totals[r], x[r], vdupq_n_s8(1));
    }
    if (depth % BYTE_LANES) {
        int8x16_t x[TILE_ROWS];
        if (depth < BYTE_LANES) {
            load_short_rows(x, from, rows, depth, flip);
        } else {
            FOR_EACH_ROW(r, rows) x[r] = load_row_end(from[r], depth % BYTE_LANES, flip);
        }
        FOR_EACH_ROW(r, rows) {
            vst1q_s8(to[r], x[r]);
            totals[r] = vdotq_s32(totals[r], x[r], vdupq_n_s8(1));
        }
    }
    if (rows == 1) {
        tile->starts[first] = (int32_t)((uint32_t)vaddvq_s32(totals[0]) * (uint32_t)-weight_zero);
    }
    UNROLLED for (size_t r = 0; r + 4 <= rows; r += 4) {
        const int32x4_t four = vpaddq_s32(vpaddq_s32(totals[r], totals[r + 1]),
                                          vpaddq_s32(totals[r + 2], totals[r + 3]));
        vst1q_s32(tile->starts + r, vmulq_n_s32(four, -weight_zero));
    }
}

void pack_dot_rows(const product *p, const uint8_t *lhs, size_t rows) {
    const size_t depth = p->weights.terms;
    const uint8_t flip = sign_flip(p->l->input);
    const int32_t weight_zero = signed_zero(p->l->weights);
    char *tile = p->workspace;
    for (; rows >= TILE_ROWS; rows -= TILE_ROWS) {
        pack_rows((row_tile *)tile, 0, TILE_ROWS, lhs, depth, flip, weight_zero);
        lhs += TILE_ROWS * depth, tile += tile_bytes(depth);
    }
    for (size_t r = 0; r < rows; r++) {
        pack_rows((row_tile *)tile, r, 1, lhs + r * depth, depth, flip, weight_zero);
    }
}

/* Sixteen terms: four quads of weights for each half of the panel, against the quads of x. */
INLINE integer_sums add_dots(integer_sums sums, int8x16x4_t early, int8x16x4_t late, int8x16_t x) {
    UNROLLED for (int v = 0; v < 2; v++) {
        sums.val[v] = vdotq_laneq_s32(sums.val[v], early.val[v], x, 0);
        sums.val[v] = vdotq_laneq_s32(sums.val[v], early.val[2 + v], x, 1);
        sums.val[v] = vdotq_laneq_s32(sums.val[v], late.val[v], x, 2);
        sums.val[v] = vdotq_laneq_s32(sums.val[v], late.val[2 + v], x, 3);
    }
    return sums;
}

INLINE int8x16x4_t load_four(const int8_t **from) {
    const int8x16x4_t x = vld1q_s8_x4(*from);
    STEP(*from, sizeof x);
    return x;
}

/* Keeps the next loads from being moved before these sums, where no registers are free. */
INLINE void finish_sums(integer_sums *sums) {
    __asm__ volatile("" : "+w"(sums->val[0]), "+w"(sums->val[1]));
}

/* The last one to three quads. */
INLINE void add_last_dots(integer_sums *sums, size_t rows, const int8_t *weights, const int8_t *lhs,
                          size_t quads) {
    int32x4_t x[TILE_ROWS];
    FOR_EACH_ROW(r, rows) x[r] = vreinterpretq_s32_s8(vld1q_s8(lhs + r * BYTE_LANES));
    UNROLLED for (size_t q = 0; q < VECTOR_QUADS - 1; q++) {
        if (q == quads) break;
        const int8x16x2_t w = vld1q_s8_x2(weights + q * sizeof w);
        FOR_EACH_ROW(r, rows) UNROLLED for (int v = 0; v < 2; v++) {
            const int8x16_t quad = vreinterpretq_s8_s32(vdupq_n_s32(x[r][q]));
            sums[r].val[v] = vdotq_s32(sums[r].val[v], w.val[v], quad);
        }
    }
}

/* A whole tile, or its row `first` alone. */
INLINE void dot_tile(const row_tile *tile, size_t first, size_t rows, size_t quads,
                     const dot_panel *panel, byte_range range, uint8_t *output, size_t stride) {
    const integer_sums bias = load_integer_bias(&panel->head);
    integer_sums sums[TILE_ROWS];
    FOR_EACH_ROW(r, rows) {
        /* One load spreads four rows' starts. */
        const int32x4_t start = rows == 1 ? vld1q_dup_s32(tile->starts + first)
                                          : vld4q_dup_s32(tile->starts + r / 4 * 4).val[r % 4];
        sums[r] = (integer_sums){{vaddq_s32(bias.val[0], start), vaddq_s32(bias.val[1], start)}};
    }
    const int8_t *weights = (const int8_t *)panel->weights;
    const int8_t *lhs = tile->vectors[0][first];
    UNROLLED_TWICE for (size_t left = quads / VECTOR_QUADS; left > 0; left--) {
        const int8x16x4_t early = load_four(&weights), late = load_four(&weights);
        if (rows == 1) {
            sums[0] = add_dots(sums[0], early, late, vld1q_s8(lhs));
            STEP(lhs, TILE_ROWS * BYTE_LANES);
        }
        UNROLLED for (size_t r = 0; r + 4 <= rows; r += 4) {
            const int8x16x4_t x = load_four(&lhs);
            UNROLLED for (int i = 0; i < 4; i++) sums[r + i] =
                add_dots(sums[r + i], early, late, x.val[i]);
        }
        FOR_EACH_ROW(r, rows) finish_sums(&sums[r]);
    }
    if (quads % VECTOR_QUADS) add_last_dots(sums, rows, weights, lhs, quads % VECTOR_QUADS);
    const float32x4x2_t multipliers = load_pair(panel->head.multipliers);
    FOR_EACH_ROW(r, rows) {
        vst1_u8(output + r * stride, requantise_sums(sums[r], multipliers, range));
    }
}

/* Out of line, so that a band of a few rows does not pay for saving every register. */
__attribute__((noinline)) static void whole_tiles(const product *p, size_t count, size_t quads,
                                                  const dot_panel *panel, uint8_t *output,
                                                  size_t stride) {
    const size_t bytes = tile_bytes(p->weights.terms);
    const byte_range range = p->range;
    const char *tile = p->workspace;
    for (; count > 0; count--, tile += bytes, output += TILE_ROWS * stride) {
        dot_tile((const row_tile *)tile, 0, TILE_ROWS, quads, panel, range, output, stride);
    }
}

void dot_band(const product *p, const uint8_t *lhs __attribute__((unused)), size_t rows,
              const void *panel, uint8_t *output, size_t stride) {
    const size_t quads = round_up(p->weights.terms, QUAD) / QUAD, whole = rows / TILE_ROWS;
    const char *last = (const char *)p->workspace + whole * tile_bytes(p->weights.terms);
    const byte_range range = p->range;
    for (size_t r = 0; r < rows % TILE_ROWS; r++) {
        uint8_t *to = output + (whole * TILE_ROWS + r) * stride;
        dot_tile((const row_tile *)last, r, 1, quads, panel, range, to, stride);
    }
    if (whole > 0) whole_tiles(p, whole, quads, panel, output, stride);
}

#endif
