/* The quantised mean, with SVE2's widening adds. This file alone needs SVE2. */
#include "mean_bytes.h"
#include "vector.h"

enum { MAX_BYTE_LANES = 2048 / 8 };

/* Inactive lanes are zero, and stay so through the flip. */
INLINE svuint8_t load_bytes(svbool_t active, const uint8_t *from, uint8_t flip) {
    const svuint8_t bytes = svld1(active, from);
    return flip ? sveor_m(active, bytes, flip) : bytes;
}

INLINE double sum_bytes(const uint8_t *bytes, size_t count, uint8_t flip) {
    /* A pairwise add puts two bytes into each lane. */
    const size_t chunk = BYTES_PER_SUM / 2 * svcntb();
    uint64_t total = 0;
    for (size_t start = 0; start < count; start += chunk) {
        const size_t end = min_size(start + chunk, count);
        svuint16_t sums = svdup_u16(0);
        for (size_t i = start; i < end; i += svcntb()) {
            const svuint8_t x = load_bytes(svwhilelt_b8_u64(i, end), bytes + i, flip);
            sums = svadalp_x(svptrue_b16(), sums, x);
        }
        total += svaddv(svptrue_b16(), sums);
    }
    return (double)total;
}

INLINE void add_byte_columns(const uint8_t *bytes, size_t rows, size_t columns, double *totals,
                             uint8_t flip) {
    for (size_t c = 0; c < columns; c += svcntb()) {
        const svbool_t active = svwhilelt_b8_u64(c, columns);
        svuint16_t even = svdup_u16(0), odd = svdup_u16(0);
        for (size_t row = 0; row < rows; row++) {
            const svuint8_t x = load_bytes(active, bytes + row * columns + c, flip);
            even = svaddwb(even, x);
            odd = svaddwt(odd, x);
        }
        /* The interleaving store puts even and odd columns back in order. */
        uint16_t sums[MAX_BYTE_LANES];
        svst2(svptrue_b16(), sums, svcreate2(even, odd));
        const size_t lanes = min_size(columns - c, svcntb());
        for (size_t lane = 0; lane < lanes; lane += svcntd()) {
            const svbool_t some = svwhilelt_b64_u64(lane, lanes);
            const svfloat64_t sum = svcvt_f64_x(some, svld1uh_u64(some, sums + lane));
            double *total = totals + c + lane;
            svst1(some, total, svadd_x(some, svld1(some, total), sum));
        }
    }
}

OPTEST_KERNEL(mean_qasymm8, "mean", OPTEST_QASYMM8) { return quantised_mean(call, OPTEST_QASYMM8); }

OPTEST_KERNEL(mean_qasymm8_signed, "mean", OPTEST_QASYMM8_SIGNED) {
    return quantised_mean(call, OPTEST_QASYMM8_SIGNED);
}
