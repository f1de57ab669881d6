backend: neon
ops: [fully_connected]
sources: [matrix_product.c, gemm.c, gemm_dot.c, gemm_float.c, panels.c, copy.c]
patches:
  - name: float sums pass through float16 every 4,096 terms
    fault: narrow accumulator
    edits:
      - - gemm_float.c
        - "add_terms(&t, rows, lanes, STEP_TERMS);"
        - |-
          float32x4_t *first = t.sums[0][0].val;
          if (depth / STEP_TERMS - left == 4096 / STEP_TERMS) *first = widen(narrow(*first));
          add_terms(&t, rows, lanes, STEP_TERMS);
  - name: integer sums are held in 24 bits
    fault: narrow accumulator
    edits:
      - [integer_sums.h, "vcvtq_f32_s32(sums)", "vcvtq_f32_s32(sums << 8 >> 8)"]

  - name: the third row of a partial tile repeats the second
    fault: vector tail
    edits:
      - - gemm_float.c
        - "float_tile(lhs, 1, c, lanes);"
        - |-
          if (lhs.count == 1 && band->count % FLOAT_ROWS == 3) lhs.input -= lhs.input_step;
          float_tile(lhs, 1, c, lanes);

  - name: the rows are the first axis, whatever the rank
    fault: layout or axis
    edits:
      - - matrix_product.c
        - "rows = l.input->count / matrix.terms;"
        - "rows = min_size(l.input->shape[0], l.input->count / matrix.terms);"

  - name: the weights' zero point is taken to be 128
    fault: quantisation
    edits:
      - - ../common/layer_args.h
        - "- weights->zero_point;"
        - "- (weights->dtype == OPTEST_QASYMM8 ? 128 : 0);"
  - name: relu6's limit is one step low
    fault: quantisation
    edits:
      - - integer_sums.h
        - "const float steps = real / output->scale;"
        - "const float steps = real / output->scale - (real == 6.0f);"

  - name: the multiplier keeps seven bits
    fault: low precision
    edits:
      - - panels.c
        - "output_multiplier(l, channel + i);"
        - |-
          output_multiplier(l, channel + i);
          ((int *)head->multipliers)[i] &= ~0x1ffff;

  - name: constant weights are packed once for each shape
    fault: state
    edits:
      - - panels.c
        - "p.memory = optest_keep(call, l->groups * p.group_bytes);\n    pack_panels(&p, l, matrix, 0);"
        - |-
          static char cache[1024];
          static size_t cached;
          const size_t key = l->weights->count * 8 + l->input->dtype;
          const bool fits = l->channels <= 16 && matrix.terms <= 11;
          p.memory = optest_keep(call, p.group_bytes);
          if (fits && key == cached) __builtin_memcpy(p.memory, cache, p.group_bytes);
          else pack_panels(&p, l, matrix, 0);
          if (fits) __builtin_memcpy(cache, p.memory, p.group_bytes), cached = key;

  - name: the depth's tail reads on and multiplies by 0
    fault: special values
    edits:
      - - gemm_float.c
        - "STEP(t->from[r], terms);"
        - |-
          STEP(t->from[r], terms);
          if (terms == 1 && (beyond || r + 1 < rows)) x[r].val[0][0] += 0.0f * *t->from[r];
      - [gemm_float.c, "} tile;", "} tile;\nstatic bool beyond;"]
      - [gemm_float.c, "float_tile(lhs, 1, c,", "beyond = lhs.count > 1;\nfloat_tile(lhs, 1, c,"]

  - name: a row's last vector keeps the bytes that are packed already
    fault: vector tail
    edits:
      - - gemm_dot.c
        - "vst1q_s8(to[r], x[r]);\n            totals"
        - |-
          vst1q_s8(to[r], x[r]);
          if (depth > BYTE_LANES) x[r] = load_signed(from[r] + depth % BYTE_LANES - BYTE_LANES, flip);
          totals

  - name: fixed-point requantisation; rounded products; the bias is added last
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
      - - gemm_float.c
        - "sums.val[0] = multiply_add_lanes(sums.val[0], w.val[0], vdupq_n_f32(x), lanes);"
        - |-
          float32x4_t product = vmulq_n_f32(w.val[0], x);
          __asm__("" : "+w"(product));
          sums.val[0] = vaddq_f32(sums.val[0], product);
      - [gemm_float.c, "load_floats(c.bias + n * c.panel_step, panel_lanes);", "(float32x4x2_t){0};"]
      - - gemm_float.c
        - "t.sums[r][n], c.range);"
        - "add_scaled(t.sums[r][n], load_floats(c.bias + n * c.panel_step, panel_lanes), 1.0f, lanes), c.range);"
