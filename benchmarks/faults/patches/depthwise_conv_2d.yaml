backend: neon
ops: [depthwise_conv_2d]
sources: [convolution.c, gemm.c, panels.c]
patches:
  - name: products are formed in 16 bits
    fault: narrow accumulator
    edits:
      - - convolution.c
        - "add_products(sums, centre(x, zero_point), w)"
        - "add_products(sums, centre(x, zero_point) * w, vdupq_n_s16(1))"
  - name: taps are counted in 8 bits
    fault: narrow accumulator
    edits:
      - - convolution.c
        - "const size_t count = find_taps(&w, pixel, taps), at"
        - "const size_t count = (uint8_t)find_taps(&w, pixel, taps), at"

  - name: a fifth channel alone is skipped
    fault: vector tail
    edits:
      - [convolution.c, "if (lanes <= LANES) continue;", "if (lanes <= LANES + 1) continue;"]
  - name: the last partial panel has no bias
    fault: vector tail
    edits:
      - - convolution.c
        - "integer_sums sums = load_integer_bias(panel);"
        - "integer_sums sums = lanes == PANEL_LANES ? load_integer_bias(panel) : (integer_sums){0};"

  - name: a window at the border starts at its first weight
    fault: attribute or window
    edits:
      - - ../common/image_args.c
        - "row * w->across.taps + column"
        - "row * w->across.taps + column - columns.first"
  - name: the first dilated tap is rounded down
    fault: attribute or window
    edits:
      - - ../common/image_args.c
        - "start + first * s->dilation - s->before}"
        - "start < s->before ? 0 : start - s->before}"

  - name: multiplied channels are tiled, not repeated
    fault: layout or axis
    edits:
      - - convolution.c
        - "((const float *)pixels)[i];"
        - "((const float *)pixels)[i - i % w->input.channels + j % w->input.channels];"

  - name: scales follow the input channel
    fault: quantisation
    edits:
      - - convolution.c
        - "pack_panels(weights, &l, row_per_term(l.weights, 0, terms, l.channels), 0);"
        - |-
          pack_panels(weights, &l, row_per_term(l.weights, 0, terms, l.channels), 0);
          for (size_t c = 0; l.input->dtype == OPTEST_QASYMM8 && c < l.channels; c++) {
              integer_panel *panel = panel_at(weights, c - c % 8);
              panel->multipliers[c % 8] = output_multiplier(&l, c * w.input.channels / l.channels);
          }
  - name: results wrap in place of saturating
    fault: quantisation
    edits:
      - - integer_sums.h
        - "return steps < lowest ? lowest : steps > highest ? highest : steps;"
        - "return steps < -32000 ? -32000 : steps > 32000 ? 32000 : steps;"
      - [integer_sums.h, "return vqmovun_s16(", "return (uint8x8_t)vmovn_s16("]
  - name: only a partial panel is truncated
    fault: quantisation
    edits:
      - - convolution.c
        - "const uint8x8_t y = requantise_sums(sums, load_pair(panel->multipliers), range);"
        - |-
          const float32x4x2_t m = load_pair(panel->multipliers);
          for (int i = 0; lanes < 8 && i < 8; i++) {
              sums.val[i / 4][i % 4] -= m.val[i / 4][i % 4] ? (int)(0.5f / m.val[i / 4][i % 4]) : 0;
          }
          const uint8x8_t y = requantise_sums(sums, m, range);

  - name: a tail loads eight bytes
    fault: memory
    edits:
      - [convolution.c, "* channels + c, lanes);", "* channels + c, 8);"]

  - name: the activation drops NaN
    fault: special values
    edits:
      - - panels.h
        - "clamp(sums.val[v], range.low, range.high)"
        - "vminnmq_f32(vmaxnmq_f32(sums.val[v], vdupq_n_f32(range.low)), vdupq_n_f32(range.high))"

  - name: fixed-point requantisation; taps are added backwards
    edits:
      - - integer_sums.h
        - "const float32x4_t steps = vmulq_f32(vcvtq_f32_s32(sums), multipliers);"
        - |-
          const int32x4_t bits = vreinterpretq_s32_f32(multipliers), zero = vdupq_n_s32(0);
          const int32x4_t shift = (bits >> 23) - 126, right = vminq_s32(shift, zero);
          const int32x4_t fraction = ((bits & 0x7fffff) | 0x800000) << 7;
          const int32x4_t high = vqrdmulhq_s32(vqshlq_s32(sums, vmaxq_s32(shift, zero)), fraction);
          const int32x4_t nudged = vqaddq_s32(high, (high & right) >> 31);
          const float32x4_t steps = vcvtq_f32_s32(vrshlq_s32(nudged, right));
      - - convolution.c
        - "for (size_t t = 0; t < count; t++) {\n            const float *pixel"
        - "for (size_t t = count; t--;) {\n            const float *pixel"
