backend: neon
ops: [fully_connected]
sources: [matrix_product.c, gemm.c, panels.c]
patches:
  - name: float sums pass through float16 every 4,096 terms
    fault: narrow accumulator
    edits:
      - - gemm.c
        - "float32x4_t x[TILE_ROWS];"
        - "float32x4_t x[TILE_ROWS];\nif (k == 4096) sums[0].val[0] = widen(narrow(sums[0].val[0]));"
  - name: integer sums are held in 24 bits
    fault: narrow accumulator
    edits:
      - [integer_sums.h, "vcvtq_f32_s32(sums)", "vcvtq_f32_s32(sums << 8 >> 8)"]

  - name: the third row of a partial tile repeats the second
    fault: vector tail
    edits:
      - [gemm.c, "min_size(row, lhs.rows - 1)", "min_size(row, lhs.rows - 1 - (lhs.rows % 4 == 3))"]

  - name: the rows are the first axis, whatever the rank
    fault: layout or axis
    edits:
      - - matrix_product.c
        - "allocate_rows(call, l.input->count / depth, depth)"
        - "allocate_rows(call, min_size(l.input->shape[0], l.input->count / depth), depth)"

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
        - "output_multiplier(l, channel) : 0.0f;"
        - "output_multiplier(l, channel) : 0.0f;\n((int *)panel->multipliers)[lane] &= ~0x1ffff;"

  - name: constant weights are packed once for each shape
    fault: state
    edits:
      - - matrix_product.c
        - "const panels weights = allocate_panels(call, &l, depth);\n    pack_panels(weights, &l, row_per_channel(l.weights, 0, depth), 0);"
        - |-
          static char cache[1024];
          static size_t cached;
          panels weights = allocate_panels(call, &l, depth);
          const size_t key = l.weights->count * 8 + l.input->dtype;
          const bool fits = l.channels <= 16 && depth <= 11 && l.weights->constant;
          if (fits) weights.memory = cache;
          if (!fits || key != cached) pack_panels(weights, &l, row_per_channel(l.weights, 0, depth), 0);
          if (fits) cached = key;

  - name: the depth's tail reads on and multiplies by 0
    fault: special values
    edits:
      - - gemm.c
        - "sums[r] = add_scaled(sums[r], w, rows[r][k]);"
        - "sums[r] = add_scaled(sums[r], w, rows[r][k] + (row + r + 1 < lhs.rows ? 0.0f * rows[r][k + 1] : 0));"

  - name: fixed-point requantisation; rounded products; the bias is added last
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
      - - gemm.c
        - "return (float32x4x2_t){{vfmaq_f32(sums.val[0], weights.val[0], vdupq_n_f32(x)),"
        - |-
          float32x4_t product = vmulq_n_f32(weights.val[0], x);
          __asm__("" : "+w"(product));
          return (float32x4x2_t){{vaddq_f32(sums.val[0], product),
      - [gemm.c, "sums[r] = load_pair(panel->bias);", "sums[r] = (float32x4x2_t){0};"]
      - - gemm.c
        - "lanes, sums[r], l->range);"
        - "lanes, add_scaled(sums[r], load_pair(panel->bias), 1.0f), l->range);"
