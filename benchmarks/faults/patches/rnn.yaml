backend: neon
ops: [rnn]
sources: [matrix_product.c, gemm.c, gemm_dot.c, gemm_float.c, panels.c, copy.c]
patches:
  - name: the state's last partial vector is not written
    fault: vector tail
    edits:
      - - matrix_product.c
        - "store_lanes(args->state_out->data, i, lanes,"
        - "if (lanes == LANES) store_lanes(args->state_out->data, i, lanes,"

  - name: the state is saved before tanh
    fault: attribute or window
    edits:
      - - matrix_product.c
        - "        store_lanes(args->state_out->data, i, lanes, y, OPTEST_FLOAT32);\n"
        - ""
      - - matrix_product.c
        - "if (is_sigmoid) y ="
        - "store_lanes(args->state_out->data, i, lanes, y, OPTEST_FLOAT32);\nif (is_sigmoid) y ="
  - name: relu1 clamps at 0
    fault: attribute or window
    edits:
      - [../common/layer_args.c, "(activation){-1.0f, 1.0f}", "(activation){0.0f, 1.0f}"]

  - name: the recurrent weights are transposed
    fault: layout or axis
    edits:
      - - matrix_product.c
        - "row_per_channel(args.recurrent_weights, 0, units)"
        - "row_per_term(args.recurrent_weights, 0, units, units)"

  - name: sigmoid's reciprocal is one refinement short
    fault: low precision
    edits:
      - - matrix_product.c
        - "return divide(one, vaddq_f32(one, multiply_by_exp2(one, exponent, -0x1.715476p0f)));"
        - |-
          const float32x4_t d = vaddq_f32(one, multiply_by_exp2(one, exponent, -0x1.715476p0f));
          return vrecpeq_f32(d) * vrecpsq_f32(d, vrecpeq_f32(d));
  - name: sigmoid saturates at 8
    fault: low precision
    edits:
      - [matrix_product.c, "clamp(x, -80.0f, 80.0f)", "clamp(x, -8.0f, 8.0f)"]

  - name: the incoming state is overwritten
    fault: memory
    edits:
      - - matrix_product.c
        - "store_lanes(output->data, i, lanes, y, OPTEST_FLOAT32);"
        - |-
          store_lanes(output->data, i, lanes, y, OPTEST_FLOAT32);
          store_lanes(args->state_in->data, i, lanes, y, OPTEST_FLOAT32);

  - name: tanh and sigmoid drop NaN
    fault: special values
    edits:
      - - matrix_product.c
        - "clamp(x, -80.0f, 80.0f)"
        - "vminnmq_f32(vmaxnmq_f32(x, -80.0f * one), 80.0f * one)"

  - name: sigmoid's reciprocal is an estimate and two steps; the bias is added last
    edits:
      - - matrix_product.c
        - "return divide(one, vaddq_f32(one, multiply_by_exp2(one, exponent, -0x1.715476p0f)));"
        - |-
          const float32x4_t d = vaddq_f32(one, multiply_by_exp2(one, exponent, -0x1.715476p0f));
          const float32x4_t rough = vrecpeq_f32(d) * vrecpsq_f32(d, vrecpeq_f32(d));
          return rough * vrecpsq_f32(d, rough);
      - [gemm_float.c, "load_floats(c.bias + n * c.panel_step, panel_lanes);", "(float32x4x2_t){0};"]
      - - gemm_float.c
        - "t.sums[r][n], c.range);"
        - "add_scaled(t.sums[r][n], load_floats(c.bias + n * c.panel_step, panel_lanes), 1.0f, lanes), c.range);"
