backend: neon
ops: [depthwise_conv_2d]
sources: [depthwise.c, gemm_dot.c, panels.c]
patches:
  - name: products are formed in 16 bits
    fault: narrow accumulator
    edits:
      - - depthwise.c
        - "vld1q_s16((const int16_t *)(pixel + i * s.input_step)), w)"
        - "vld1q_s16((const int16_t *)(pixel + i * s.input_step)) * w, vdupq_n_s16(1))"
  - name: taps are counted in 8 bits
    fault: narrow accumulator
    edits:
      - [depthwise.c, "run->taps + run->count", "run->taps + (uint8_t)run->count"]

  - name: a fifth channel alone is skipped
    fault: vector tail
    edits:
      - - depthwise.c
        - "if (!(lanes & part)) continue;"
        - "if (!(lanes & part)) continue;\nif (lanes == LANES + 1 && part == 1) s.end = s.taps;"
  - name: the last partial panel has no bias
    fault: vector tail
    edits:
      - - depthwise.c
        - "sums[i] = load_integer_bias(&panel->head);"
        - "sums[i] = lanes == PANEL_LANES ? load_integer_bias(&panel->head) : (integer_sums){0};"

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
      - - depthwise.c
        - "((const float *)pixels)[i];"
        - "((const float *)pixels)[i - i % w->input.channels + j % w->input.channels];"

  - name: scales follow the input channel
    fault: quantisation
    edits:
      - - panels.c
        - "output_multiplier(l, channel + i)"
        - "output_multiplier(l, (channel + i) / (l->channels / min_size(l->input->shape[3], l->channels)))"
  - name: results wrap in place of saturating
    fault: quantisation
    edits:
      - - integer_sums.h
        - "steps < lowest ? lowest : steps > highest ? highest : steps"
        - "steps < -32000 ? -32000 : steps > 32000 ? 32000 : steps"
  - name: only a partial panel is truncated
    fault: quantisation
    edits:
      - - depthwise.c
        - "const uint8x8_t y = requantise_sums(sums[i], multipliers, s.limits);"
        - |-
          for (int j = 0; lanes < 8 && j < 8; j++) {
              const float m = multipliers.val[j / 4][j % 4];
              sums[i].val[j / 4][j % 4] -= m ? (int)(0.5f / m) : 0;
          }
          const uint8x8_t y = requantise_sums(sums[i], multipliers, s.limits);

  - name: a tail loads eight bytes
    fault: memory
    edits:
      - - depthwise.c
        - "load_byte_lanes(bytes + i, min_size(count - i, SUM_LANES))"
        - "vld1_u8(bytes + i)"

  - name: the activation drops NaN
    fault: special values
    edits:
      - - panels.h
        - "clamp(sums.val[v], range.low, range.high)"
        - "vminnmq_f32(vmaxnmq_f32(sums.val[v], vdupq_n_f32(range.low)), vdupq_n_f32(range.high))"

  - name: a run down a column steps by the stride across
    fault: attribute or window
    edits:
      - - ../common/window_runs.c
        - "input_down = w->down.stride * w->input.width"
        - "input_down = (columns >= rows ? w->down.stride : w->across.stride) * w->input.width"

  - name: fixed-point requantisation; taps are added backwards
    edits:
      - - integer_sums.h
        - "return vmulq_f32(vcvtq_f32_s32(sums), multipliers);"
        - |-
          const int32x4_t bits = vreinterpretq_s32_f32(multipliers), zero = vdupq_n_s32(0);
          const int32x4_t shift = (bits >> 23) - 126, right = vminq_s32(shift, zero);
          const int32x4_t fraction = ((bits & 0x7fffff) | 0x800000) << 7;
          const int32x4_t high = vqrdmulhq_s32(vqshlq_s32(sums, vmaxq_s32(shift, zero)), fraction);
          const int32x4_t nudged = vqaddq_s32(high, (high & right) >> 31);
          return vcvtq_f32_s32(vrshlq_s32(nudged, right));
      - - ../common/window_runs.c
        - "first.count = find_taps(w, first.output, taps);"
        - |-
          first.count = find_taps(w, first.output, taps);
          for (size_t i = 0, j = first.count; i + 1 < j; i++) {
              const tap early = taps[i];
              taps[i] = taps[--j], taps[j] = early;
          }
