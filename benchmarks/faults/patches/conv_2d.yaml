backend: neon
ops: [conv_2d]
sources: [convolution.c, gemm.c, gemm_dot.c, gemm_float.c, panels.c, copy.c]
patches:
  - name: pairs of products are added in 16 bits
    fault: narrow accumulator
    edits:
      - - gemm_dot.c
        - "sums.val[v] = vdotq_laneq_s32(sums.val[v], early.val[v], x, 0);"
        - |-
          const int8x16_t quad = (int8x16_t)vdupq_laneq_s32((int32x4_t)x, 0), w = early.val[v];
          const int16x8_t pairs = vpaddq_s16(vmull_s8(vget_low_s8(w), vget_low_s8(quad)), vmull_high_s8(w, quad));
          sums.val[v] = vpadalq_s16(sums.val[v], pairs);
  - name: the depth is held in 16 bits
    fault: narrow accumulator
    edits:
      - - gemm_dot.c
        - "quads = round_up(p->weights.terms,"
        - "quads = round_up((uint16_t)p->weights.terms,"
      - [gemm_float.c, "depth = s->length;", "depth = (uint16_t)s->length;"]
  - name: the bias is held in 24 bits
    fault: narrow accumulator
    edits:
      - [panels.c, "integer_bias(l, channel + i)", "integer_bias(l, channel + i) << 8 >> 8"]

  - name: only one channel follows the vectors of depth
    fault: vector tail
    edits:
      - - gemm_float.c
        - "left = depth % LANES;"
        - "left = depth % LANES != 0;"
  - name: the last partial vector is not clamped
    fault: vector tail
    edits:
      - - gemm_float.c
        - "t.sums[r][n], c.range);"
        - "t.sums[r][n], lanes < LANES ? (activation){-1 / 0.0f, 1 / 0.0f} : c.range);"
  - name: the depth's tail keeps the input's zero point
    fault: vector tail
    edits:
      - - gemm.c
        - "centre(vld1_dup_u8(lhs + r * depth + k), e)"
        - "centre(vld1_dup_u8(lhs + r * depth + k), (encoding){e.flip, e.flip})"

  - name: the odd pixel of same padding goes first
    fault: attribute or window
    edits:
      - - ../common/image_args.c
        - "before = (padded - length) / 2;"
        - "before = (padded - length + 1) / 2;"
  - name: same padding ignores the dilation
    fault: attribute or window
    edits:
      - - ../common/image_args.c
        - "before = (padded - length) / 2;"
        - "before = dilation > 1 ? (taps - 1) / 2 : (padded - length) / 2;"
  - name: columns take the dilation of rows
    fault: attribute or window
    edits:
      - [../common/image_args.c, "x += w->across.dilation;", "x += w->down.dilation;"]
  - name: a pointwise shortcut ignores padding
    fault: attribute or window
    edits:
      - - convolution.c
        - "const size_t found = j->kind->find_taps(w, first, taps);"
        - |-
          size_t found = j->kind->find_taps(w, first, taps);
          if (tap_bytes == patch_bytes && !found) taps[found++] = (tap){0, 0};
      - - convolution.c
        - "stretch *end = j->stretches;"
        - |-
          stretch *end = j->stretches;
          const window_run corner = {&(tap){0, 0}, 1, run->length, 0, 0, run->output, run->output_step};
          if (tap_terms == j->product->weights.terms && !run->count) run = &corner;

  - name: taps are numbered column by column
    fault: layout or axis
    edits:
      - [../common/image_args.c, "row * w->across.taps + column", "column * w->down.taps + row"]
  - name: every sample reads the first image
    fault: layout or axis
    edits:
      - [../common/image_args.c, "y = sample * w->input.height + rows.position", "y = rows.position"]

  - name: padding is the byte 0, not the zero point
    fault: quantisation
    quick: true
    edits:
      - [convolution.c, "w->input.tensor->zero_point, alike", "0, alike"]
  - name: results are truncated
    fault: quantisation
    edits:
      - - integer_sums.h
        - "vaddq_f32(steps, vdupq_n_f32(ROUNDER))"
        - "vaddq_f32(vrndq_f32(steps), vdupq_n_f32(ROUNDER))"
  - name: each panel takes its first channel's scale
    fault: quantisation
    edits:
      - [panels.c, "output_multiplier(l, channel + i)", "output_multiplier(l, channel)"]
  - name: a multiplier above 1 is cut to 1
    fault: quantisation
    edits:
      - - panels.c
        - "output_multiplier(l, channel + i)"
        - "__builtin_fminf(output_multiplier(l, channel + i), 1.0f)"

  - name: weights lose their last six bits
    fault: low precision
    edits:
      - - panels.c
        - "to[k][lane] = from[k * m.term_stride];"
        - "to[k][lane] = (union { int i; float f; }){((const int *)from)[k * m.term_stride] & ~63}.f;"

  - name: the padding of a patch is one byte short
    fault: memory
    edits:
      - - convolution.c
        - "zero_point, alike * patch_bytes);"
        - "zero_point, alike * patch_bytes - 1);"
  - name: a partial panel is stored in whole tiles of rows
    fault: memory
    edits:
      - [gemm.c, "left, rows);", "left, round_up(rows, 4));"]

  - name: the activation drops NaN
    fault: special values
    edits:
      - - panels.h
        - "clamp(sums.val[v], range.low, range.high)"
        - "vminnmq_f32(vmaxnmq_f32(sums.val[v], vdupq_n_f32(range.low)), vdupq_n_f32(range.high))"

  - name: the zero points' product leaves out the filling of the terms
    fault: quantisation
    edits:
      - [gemm_dot.c, "(m.terms * (size_t)-signed_zero", "(quads * QUAD * (size_t)-signed_zero"]
  - name: taps that are adjacent in the image are taken to be so in the patch
    fault: attribute or window
    edits:
      - [convolution.c, "if (at[joined].index != at->index + joined) break;", ""]

  - name: gemmlowp's fixed-point requantisation; the bias is added last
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
      - [gemm_float.c, "load_floats(c.bias + n * c.panel_step, panel_lanes);", "(float32x4x2_t){0};"]
      - - gemm_float.c
        - "t.sums[r][n], c.range);"
        - "add_scaled(t.sums[r][n], load_floats(c.bias + n * c.panel_step, panel_lanes), 1.0f, lanes), c.range);"
  - name: ties go away from zero; products are rounded
    edits:
      - - integer_sums.h
        - "vaddq_f32(steps, vdupq_n_f32(ROUNDER))"
        - "vaddq_f32(vrndaq_f32(steps), vdupq_n_f32(ROUNDER))"
      - - gemm_float.c
        - "sums.val[0] = multiply_add_lanes(sums.val[0], w.val[0], vdupq_n_f32(x), lanes);"
        - |-
          float32x4_t product = vmulq_n_f32(w.val[0], x);
          __asm__("" : "+w"(product));
          sums.val[0] = vaddq_f32(sums.val[0], product);
