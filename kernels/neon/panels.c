#include "panels.h"

static size_t panel_bytes(panel_format format, size_t terms) {
    switch (format) {
    case FLOAT_PANELS: return sizeof(float_panel) + terms * PANEL_LANES * sizeof(float);
    case WIDE_PANELS: return sizeof(wide_panel) + terms * PANEL_LANES * sizeof(int16_t);
    default: return sizeof(dot_panel) + round_up(terms, QUAD) * PANEL_LANES;
    }
}

/* All but the memory. */
static panels describe_panels(const layer *l, panel_format format, size_t terms) {
    const size_t channels = l->channels / l->groups, bytes = panel_bytes(format, terms);
    const size_t count = round_up(channels, PANEL_LANES) / PANEL_LANES;
    return (panels){format, terms, channels, bytes, count * bytes, NULL};
}

panels allocate_panels(optest_call *call, const layer *l, panel_format format, size_t terms) {
    panels p = describe_panels(l, format, terms);
    p.memory = optest_scratch(call, l->groups * p.group_bytes);
    return p;
}

/* In these, the matrix starts at the panel's first channel, and `lanes` channels are left. */

static void pack_float_weights(float (*to)[PANEL_LANES], weight_matrix m, size_t channel,
                               size_t lanes) {
    const optest_tensor tensor = *m.tensor;
    for (size_t lane = 0; lane < lanes; lane++, m.start += m.channel_stride) {
        if (tensor.dtype == OPTEST_FLOAT32) {
            const float *from = (const float *)tensor.data + m.start;
            UNROLLED for (size_t k = 0; k < m.terms; k++) to[k][lane] = from[k * m.term_stride];
            continue;
        }
        for (size_t k = 0; k < m.terms; k++) {
            to[k][lane] = real_weight(&tensor, m.start + k * m.term_stride, channel + lane);
        }
    }
}

static void pack_wide_weights(int16_t (*to)[PANEL_LANES], weight_matrix m, size_t lanes) {
    for (size_t lane = 0; lane < lanes; lane++, m.start += m.channel_stride) {
        for (size_t k = 0; k < m.terms; k++) {
            to[k][lane] = integer_weight(m.tensor, m.start + k * m.term_stride);
        }
    }
}

static void pack_panel(void *panel, panel_format format, const layer *l, weight_matrix m,
                       size_t first, size_t channel, size_t lanes) {
    if (format == FLOAT_PANELS) {
        float_panel *floats = panel;
        for (size_t i = 0; i < lanes; i++) floats->bias[i] = real_bias(l, channel + i);
        pack_float_weights(floats->weights + first, m, channel, lanes);
        return;
    }
    integer_head *head = panel;
    for (size_t i = 0; i < lanes; i++) {
        head->bias[i] = integer_bias(l, channel + i);
        head->multipliers[i] = output_multiplier(l, channel + i);
    }
    if (format == WIDE_PANELS) pack_wide_weights(((wide_panel *)panel)->weights + first, m, lanes);
#ifdef __aarch64__
    if (format == DOT_PANELS) pack_dot_weights(panel, l, m, lanes);
#endif
}

void pack_panels(const panels *p, const layer *l, weight_matrix matrix, size_t first) {
    for (size_t group = 0; group < l->groups; group++) {
        for (size_t c = 0; c < p->group_channels; c += PANEL_LANES) {
            const size_t lanes = min_size(p->group_channels - c, PANEL_LANES);
            void *panel = panel_at(p, group, c);
            if (lanes < PANEL_LANES && first == 0) __builtin_memset(panel, 0, p->panel_bytes);
            pack_panel(panel, p->format, l, matrix, first, group * p->group_channels + c, lanes);
            matrix.start += lanes * matrix.channel_stride;
        }
    }
}

void keep_panels(optest_call *call, const layer *l, panel_format format, weight_matrix matrix) {
    if (!l->weights->constant || (l->bias && !l->bias->constant)) return;
    panels p = describe_panels(l, format, matrix.terms);
    p.memory = optest_keep(call, l->groups * p.group_bytes);
    pack_panels(&p, l, matrix, 0);
}

panels packed_panels(optest_call *call, const layer *l, panel_format format, weight_matrix matrix) {
    panels p = describe_panels(l, format, matrix.terms);
    p.memory = optest_kept(call, 0);
    if (p.memory) return p;
    p = allocate_panels(call, l, format, matrix.terms);
    pack_panels(&p, l, matrix, 0);
    return p;
}
