backend: neon
ops: [conv_2d]
sources: [convolution.c, gemm.c, panels.c]
patches:
  - name: pairs of products are added in 16 bits
    fault: narrow accumulator
    edits:
      - - gemm.c
        - "FOR_EACH_ROW(r) sums[r] = add_products(sums[r], w, vdupq_n_s16(x[r][lane]));"
        - |-
          if (lane % 2) continue;
          FOR_EACH_ROW(r) {
              const int16x8_t pair = w * x[r][lane] + vld1q_s16(weights[k + lane + 1]) * x[r][lane + 1];
              sums[r] = add_products(sums[r], pair, vdupq_n_s16(1));
          }
  - name: the depth is held in 16 bits
    fault: narrow accumulator
    edits:
      - [convolution.c, "{pointers, rows, pieces, depth}", "{pointers, rows, pieces, (uint16_t)depth}"]
  - name: the bias is held in 24 bits
    fault: narrow accumulator
    edits:
      - [panels.c, "integer_bias(l, channel) : 0", "integer_bias(l, channel) << 8 >> 8 : 0"]

  - name: only one channel follows the vectors of depth
    fault: vector tail
    edits:
      - - gemm.c
        - "for (; k < lhs.depth; k++) {\n            const float32x4x2_t w"
        - "if (k < lhs.depth) {\n            const float32x4x2_t w"
  - name: the last partial vector is not clamped
    fault: vector tail
    edits:
      - - panels.h
        - "clamp(sums.val[v], range.low, range.high)"
        - "left < LANES ? sums.val[v] : clamp(sums.val[v], range.low, range.high)"
  - name: the depth's tail keeps the input's zero point
    fault: vector tail
    edits:
      - [gemm.c, "rows[r][k] - zero_point", "rows[r][k]"]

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
        - "const size_t count = find_taps(w, row, taps);"
        - |-
          size_t count = find_taps(w, row, taps);
          if (pieces == 1 && !count) taps[count++] = (tap){0, 0};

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
      - [convolution.c, "l->input->zero_point, bytes)", "0, bytes)"]
  - name: results are truncated
    fault: quantisation
    edits:
      - - integer_sums.h
        - "vaddq_f32(clamp(steps, range.low, range.high), rounder)"
        - "vaddq_f32(vrndq_f32(clamp(steps, range.low, range.high)), rounder)"
  - name: each panel takes its first channel's scale
    fault: quantisation
    edits:
      - [panels.c, "output_multiplier(l, channel)", "output_multiplier(l, channel - lane)"]
  - name: a multiplier above 1 is cut to 1
    fault: quantisation
    edits:
      - - panels.c
        - "output_multiplier(l, channel)"
        - "__builtin_fminf(output_multiplier(l, channel), 1.0f)"

  - name: weights lose their last six bits
    fault: low precision
    edits:
      - - ../common/layer_args.h
        - "return ((const float *)weights->data)[index];"
        - "return (union { int i; float f; }){((const int *)weights->data)[index] & ~63}.f;"

  - name: the padding pixel is one element short
    fault: memory
    edits:
      - - convolution.c
        - "__builtin_memset(optest_scratch(call, bytes), l->input->zero_point, bytes)"
        - "__builtin_memset(optest_scratch(call, bytes - 1), l->input->zero_point, bytes - 1)"
  - name: a tile writes all four rows
    fault: memory
    edits:
      - [gemm.c, "if (row + r >= lhs.rows) return;\n        store_float_sums", "store_float_sums"]

  - name: the activation drops NaN
    fault: special values
    edits:
      - - panels.h
        - "clamp(sums.val[v], range.low, range.high)"
        - "vminnmq_f32(vmaxnmq_f32(sums.val[v], vdupq_n_f32(range.low)), vdupq_n_f32(range.high))"

  - name: gemmlowp's fixed-point requantisation; the bias is added last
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
      - [gemm.c, "sums[r] = load_pair(panel->bias);", "sums[r] = (float32x4x2_t){0};"]
      - - gemm.c
        - "lanes, sums[r], l->range);"
        - "lanes, add_scaled(sums[r], load_pair(panel->bias), 1.0f), l->range);"
  - name: ties go away from zero; products are rounded
    edits:
      - - integer_sums.h
        - "vaddq_f32(clamp(steps, range.low, range.high), rounder)"
        - "vaddq_f32(vrndaq_f32(clamp(steps, range.low, range.high)), rounder)"
      - - gemm.c
        - "return (float32x4x2_t){{vfmaq_f32(sums.val[0], weights.val[0], vdupq_n_f32(x)),"
        - |-
          float32x4_t product = vmulq_n_f32(weights.val[0], x);
          __asm__("" : "+w"(product));
          return (float32x4x2_t){{vaddq_f32(sums.val[0], product),
