/* conv_2d, grouped_conv_2d and transpose_conv_2d: matrix products whose rows are patches of the
 * input. Floats are read in place, and only on the image. Bytes are gathered a band at a time, so
 * they take little memory and stay in the cache. */
#include "copy.h"
#include "gemm.h"
#include "window_runs.h"

/* The context of a kernel. */
typedef struct {
    const char *(*read_args)(const optest_call *call, layer *l, window *w);
    size_t (*find_taps)(const window *w, size_t pixel, tap *taps);
    bool slides; /* so that neighbouring pixels have alike taps */
} convolution;

static const convolution forward = {read_conv_args, find_taps, true};
static const convolution transposed = {read_transpose_conv_args, find_spread_taps, false};

/* How many taps from `at` on follow each other both in the image and in the patch. They are then
 * one stretch of memory, unless other groups' channels lie between them. */
static size_t joined_taps(const layer *l, const tap *at, size_t count) {
    size_t joined = 1;
    for (; joined < count && l->groups == 1; joined++) {
        if (at[joined].pixel != at->pixel + joined) break;
        if (at[joined].index != at->index + joined) break;
    }
    return joined;
}

typedef struct {
    const convolution *kind;
    const product *product;
    const window *w;
    const void *pixels;
    void *output;
    stretch *stretches; /* for floats */
} job;

static void multiply_run(const void *context, const window_run *run) {
    const job *j = context;
    const layer *l = j->product->l;
    const size_t channels = j->w->input.channels, tap_terms = l->weights->shape[3];
    stretch *end = j->stretches;
    for (size_t t = 0, joined; t < run->count; t += joined) {
        const tap *at = run->taps + t;
        joined = joined_taps(l, at, run->count - t);
        *end++ = (stretch){at->pixel * channels, at->index * tap_terms, joined * tap_terms};
    }
    float_rows rows = {
        .stretches = j->stretches,
        .end = end,
        .input = (const float *)j->pixels + run->input * channels,
        .output = (float *)j->output + run->output * l->channels,
        .count = run->length,
        .input_step = run->input_step * channels,
        .output_step = run->output_step * l->channels,
    };
    for (size_t group = 0; group < l->groups; group++, rows.input += tap_terms) {
        float_gemm(j->product, group, &rows);
    }
}

static void convolve_floats(optest_call *call, job *j) {
    const window *w = j->w;
    j->stretches = optest_scratch(call, w->down.taps * w->across.taps * sizeof(stretch));
    if (j->kind->slides) {
        for_each_run(call, w, multiply_run, j);
        return;
    }
    tap *taps = allocate_taps(call, w);
    for (size_t pixel = 0; pixel < pixel_count(&w->output); pixel++) {
        const size_t found = j->kind->find_taps(w, pixel, taps);
        multiply_run(j, &(window_run){.taps = taps, .count = found, .length = 1, .output = pixel});
    }
}

/* A row of one group's bytes for each of `count` output pixels from `first` on. */
static void gather_patches(const job *j, tap *taps, size_t group, size_t first, size_t count,
                           char *to) {
    const window *w = j->w;
    const layer *l = j->product->l;
    const size_t pixel_bytes = w->input.channels, tap_bytes = l->weights->shape[3];
    const size_t patch_bytes = j->product->weights.terms;
    const char *pixels = (const char *)j->pixels + group * tap_bytes;
    for (size_t alike; count > 0; count -= alike, first += alike, to += alike * patch_bytes) {
        const size_t column = first % w->output.width;
        alike = j->kind->slides ? min_size(alike_outputs(&w->across, column), count) : 1;
        const size_t found = j->kind->find_taps(w, first, taps);
        if (found * tap_bytes < patch_bytes) {
            __builtin_memset(to, w->input.tensor->zero_point, alike * patch_bytes);
        }
        for (size_t t = 0, joined; t < found; t += joined) {
            const tap *at = taps + t;
            joined = joined_taps(l, at, found - t);
            copy_rows(to + at->index * tap_bytes, patch_bytes, pixels + at->pixel * pixel_bytes,
                      w->across.stride * pixel_bytes, joined * tap_bytes, alike);
        }
    }
}

static void convolve_bytes(optest_call *call, const job *j) {
    const layer *l = j->product->l;
    const size_t count = pixel_count(&j->w->output);
    tap *taps = allocate_taps(call, j->w);
    char *band = optest_scratch(call, min_size(count, BAND_ROWS) * j->product->weights.terms);
    for (size_t first = 0; first < count; first += BAND_ROWS) {
        const size_t rows = min_size(count - first, BAND_ROWS);
        for (size_t group = 0; group < l->groups; group++) {
            gather_patches(j, taps, group, first, rows, band);
            gemm(j->product, group, band, rows, (char *)j->output + first * l->channels);
        }
    }
}

/* Whether each output has the input at its own place for its only tap. */
static bool is_pointwise(const slide *s) {
    return s->taps == 1 && s->stride == 1 && s->outputs == s->length;
}

typedef struct {
    const convolution *kind;
    layer l;
    window w;
    weight_matrix filter;
    panel_format format;
} arguments;

static const char *read_arguments(const optest_call *call, arguments *a) {
    a->kind = optest_context(call);
    const char *problem = a->kind->read_args(call, &a->l, &a->w);
    if (problem) return problem;
    a->filter = row_per_channel(a->l.weights, 0, shape_product(a->l.weights, 1, 4));
    a->format = gemm_format(&a->l, a->filter.terms);
    return NULL;
}

static optest_status prepare(optest_call *call) {
    arguments a;
    const char *problem = read_arguments(call, &a);
    if (problem) return optest_reject(call, problem);
    keep_panels(call, &a.l, a.format, a.filter);
    return OPTEST_OK;
}

static optest_status convolve(optest_call *call) {
    arguments a;
    const char *problem = read_arguments(call, &a);
    if (problem) return optest_reject(call, problem);

    const window *w = &a.w;
    const panels weights = packed_panels(call, &a.l, a.format, a.filter);
    const product p = start_product(call, &a.l, weights, pixel_count(&w->output));
    job j = {a.kind, &p, w, input_pixels(call, &w->input), output_pixels(call, &w->output), NULL};
    if (is_pointwise(&w->down) && is_pointwise(&w->across) && a.l.groups == 1) {
        gemm(&p, 0, j.pixels, pixel_count(&w->output), j.output);
    } else if (a.format == FLOAT_PANELS) {
        convolve_floats(call, &j);
    } else {
        convolve_bytes(call, &j);
    }
    finish_output(&w->output, j.output);
    return OPTEST_OK;
}

REGISTER_LAYER(conv_2d, "conv_2d", .run = convolve, .prepare = prepare, .context = &forward)
REGISTER_LAYER(grouped_conv_2d, "grouped_conv_2d", .run = convolve, .prepare = prepare,
               .context = &forward)
REGISTER_LAYER(transpose_conv_2d, "transpose_conv_2d", .run = convolve, .prepare = prepare,
               .context = &transposed)
