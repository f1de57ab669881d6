#include "panels.h"

panels allocate_panels(optest_call *call, const layer *l, size_t terms) {
    const size_t count = (l->channels + PANEL_LANES - 1) / PANEL_LANES;
    const size_t bytes = l->input->dtype == OPTEST_FLOAT32
                             ? sizeof(float_panel) + terms * PANEL_LANES * sizeof(float)
                             : sizeof(integer_panel) + terms * PANEL_LANES * sizeof(int16_t);
    return (panels){optest_scratch(call, count * bytes), bytes};
}

static void pack_float_panel(float_panel *panel, const layer *l, weight_matrix m, size_t first,
                             size_t channel) {
    for (size_t lane = 0; lane < PANEL_LANES; lane++, channel++) {
        const bool used = channel < l->channels;
        panel->bias[lane] = used ? real_bias(l, channel) : 0.0f;
        size_t index = m.start + channel * m.channel_stride;
        for (size_t k = 0; k < m.terms; k++, index += m.term_stride) {
            panel->weights[first + k][lane] = used ? real_weight(m.tensor, index, channel) : 0.0f;
        }
    }
}

static void pack_integer_panel(integer_panel *panel, const layer *l, weight_matrix m, size_t first,
                               size_t channel) {
    for (size_t lane = 0; lane < PANEL_LANES; lane++, channel++) {
        const bool used = channel < l->channels;
        panel->bias[lane] = used ? integer_bias(l, channel) : 0;
        panel->multipliers[lane] = used ? output_multiplier(l, channel) : 0.0f;
        size_t index = m.start + channel * m.channel_stride;
        for (size_t k = 0; k < m.terms; k++, index += m.term_stride) {
            panel->weights[first + k][lane] = used ? integer_weight(m.tensor, index) : 0;
        }
    }
}

void pack_panels(panels p, const layer *l, weight_matrix matrix, size_t first) {
    for (size_t channel = 0; channel < l->channels; channel += PANEL_LANES) {
        if (l->input->dtype == OPTEST_FLOAT32) {
            pack_float_panel(panel_at(p, channel), l, matrix, first, channel);
        } else {
            pack_integer_panel(panel_at(p, channel), l, matrix, first, channel);
        }
    }
}
