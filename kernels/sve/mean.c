/* The float mean over any axes. mean_args.h reduces them to the row or column sums of tiles. */
#include "mean_args.h"
#include "strip.h"

INLINE void add_tile(const mean_args *args, size_t start, float *totals, optest_dtype type) {
    const void *input = args->input->data;
    const size_t rows = args->rows, columns = args->columns;
    if (args->sum_rows) {
        for (size_t row = 0; row < rows; row++) {
            totals[row] += sum_run(input, split_run(start + row * columns, columns), type);
        }
        return;
    }
    for (size_t c = 0; c < columns; c += svcntw()) {
        const strip s = {start + c, rows, columns, columns - c};
        const svbool_t active = strip_lanes(s);
        const svfloat32_t sums = sum_columns(input, s, type);
        svst1(active, totals + c, svadd_x(active, svld1(active, totals + c), sums));
    }
}

INLINE optest_status mean(optest_call *call, optest_dtype type) {
    mean_args args;
    const char *problem = read_mean_args(call, &args);
    if (problem) return optest_reject(call, problem);

    const size_t count = args.output->count;
    float *totals = optest_scratch(call, count * sizeof *totals);
    for (size_t i = 0; i < count; i++) totals[i] = 0.0f;
    for (size_t tile = 0; tile < args.tiles; tile++) {
        const size_t start = tile * args.rows * args.columns;
        add_tile(&args, start, totals + mean_tile_target(&args, tile), type);
    }

    for (size_t i = 0; i < count; i += svcntw()) {
        const svbool_t active = first_lanes(count - i);
        const svfloat32_t means = svdiv_x(active, svld1(active, totals + i), (float)args.length);
        store(active, args.output->data, i, means, type);
    }
    return OPTEST_OK;
}

OPTEST_KERNEL(mean_f32, "mean", OPTEST_FLOAT32) { return mean(call, OPTEST_FLOAT32); }
OPTEST_KERNEL(mean_f16, "mean", OPTEST_FLOAT16) { return mean(call, OPTEST_FLOAT16); }
