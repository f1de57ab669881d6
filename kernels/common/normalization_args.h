/* The validated arguments of batch_norm and instance_norm. */
#ifndef COMMON_NORMALIZATION_ARGS_H
#define COMMON_NORMALIZATION_ARGS_H

#include "activation.h"
#include "optest.h"

/* One value for each channel, one for all of them, or none given. */
typedef struct {
    const void *data; /* of the input's type; NULL if absent */
    bool per_channel;
    float fallback; /* the value if absent */
} channel_parameter;

/* The input is [samples, pixels, channels] if `channels_last`, else [samples, channels, pixels]. */
typedef struct {
    const void *input;
    void *output; /* may be the input */
    size_t samples, channels, pixels;
    bool channels_last;
    channel_parameter mean, variance; /* batch_norm only */
    channel_parameter gamma, beta;
    float epsilon;
    activation activation;
} normalization_args;

/* Each returns why the case is invalid, or NULL. An empty tensor comes back as zero samples. */
const char *read_batch_norm_args(const optest_call *call, normalization_args *args);
const char *read_instance_norm_args(const optest_call *call, normalization_args *args);

#endif
