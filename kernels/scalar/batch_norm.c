/* Batch normalisation with given statistics. Safe in place. */
#include "normalize.h"

static inline optest_status batch_norm(optest_call *call, optest_dtype type) {
    normalization_args args;
    const char *problem = read_batch_norm_args(call, &args);
    if (problem) return optest_reject(call, problem);
    for (size_t sample = 0; sample < args.samples; sample++) {
        for (size_t c = 0; c < args.channels; c++) {
            const float mean = load_parameter(args.mean, c, type);
            const float variance = load_parameter(args.variance, c, type);
            normalize_plane(&args, find_plane(&args, sample, c), mean, variance, type);
        }
    }
    return OPTEST_OK;
}

OPTEST_KERNEL(batch_norm_f32, "batch_norm", OPTEST_FLOAT32) {
    return batch_norm(call, OPTEST_FLOAT32);
}

OPTEST_KERNEL(batch_norm_f16, "batch_norm", OPTEST_FLOAT16) {
    return batch_norm(call, OPTEST_FLOAT16);
}
