backend: neon
ops: [layer_norm, rms_norm, l2_normalization]
sources: [row_norm.c]
patches:
  - name: the count is held in 16 bits
    fault: narrow accumulator
    edits:
      - [row_norm.c, "t.mean) / (float)count", "t.mean) / (float)(uint16_t)count"]

  - name: layer_norm's variance is E[x²] − E[x]²
    fault: cancellation
    quick: true
    edits:
      - - row_norm.c
        - "fold_run(FOLD_SQUARES, input, r, t.mean) / (float)count"
        - "__builtin_fabsf(fold_run(FOLD_SQUARES, input, r, 0) / count - t.mean * t.mean)"

  - name: the tail's spare lanes join the variance
    fault: vector tail
    edits:
      - [fold.h, "vbslq_f32(is_data, tail.val[0], vdupq_n_f32(fold_identity(f)))", "tail.val[0]"]
  - name: the tail ignores beta
    fault: vector tail
    edits:
      - - row_norm.c
        - "        transform_columns(input, output, r.tail, t);"
        - "transform_columns(input, output, r.tail, (row_transform){t.gamma, NULL, t.mean, t.scale});"

  - name: epsilon is added to the root
    fault: attribute or window
    edits:
      - - row_norm.c
        - "divide_by_sqrt(vdupq_n_f32(1.0f), vdupq_n_f32(variance + epsilon))"
        - "vdupq_n_f32(1 / (__builtin_sqrtf(variance) + epsilon))"
  - name: the variance is over n − 1
    fault: attribute or window
    edits:
      - - row_norm.c
        - "t.mean) / (float)count"
        - "t.mean) / (float)(count - (subtract_mean && count > 1))"
  - name: beta is applied only with gamma
    fault: attribute or window
    edits:
      - [row_norm.c, "load_or(t.beta,", "load_or(t.gamma ? t.beta : NULL,"]
  - name: l2_normalization's epsilon is a floor under the square
    fault: attribute or window
    edits:
      - - row_norm.c
        - "vmaxq_f32(square_root(squares), vdupq_n_f32(epsilon))"
        - "square_root(vmaxq_f32(squares, vdupq_n_f32(epsilon)))"

  - name: a row is always the last axis
    fault: layout or axis
    edits:
      - - row_norm.c
        - "    const size_t count = l.length * l.columns;"
        - "const size_t count = l.input->shape[l.input->rank - 1];\nl.slices = l.input->count / count;"

  - name: the reciprocal root is one Newton step short
    fault: low precision
    edits:
      - - row_norm.c
        - "divide_by_sqrt(vdupq_n_f32(1.0f), vdupq_n_f32(variance + epsilon))"
        - "({ float32x4_t x = vdupq_n_f32(variance + epsilon); float32x4_t r = vrsqrteq_f32(x); r *= vrsqrtsq_f32(x * r, r); r; })"

  - name: gamma's tail is read as a whole vector
    fault: memory
    edits:
      - - row_norm.c
        - "data ? load_row(data, s, row, OPTEST_FLOAT32)"
        - "data ? load_block(data, s.start + row * s.stride, s.lanes < 4 ? 4 : s.lanes, OPTEST_FLOAT32)"

  - name: a row of zeros divides by zero
    fault: special values
    edits:
      - - row_norm.c
        - "vmaxq_f32(square_root(squares), vdupq_n_f32(epsilon))"
        - "vbslq_f32(squares == 0, squares, vmaxq_f32(square_root(squares), vdupq_n_f32(epsilon)))"

  - name: scale and shift are folded, with a root from two Newton steps
    edits:
      - - row_norm.c
        - "vfmaq_f32(beta.val[v], vmulq_f32(centred, t.scale), gamma.val[v])"
        - "vfmaq_f32(beta.val[v] - t.mean * (t.scale * gamma.val[v]), x.val[v], t.scale * gamma.val[v])"
      - - row_norm.c
        - "divide_by_sqrt(vdupq_n_f32(1.0f), vdupq_n_f32(variance + epsilon))"
        - "({ float32x4_t x = vdupq_n_f32(variance + epsilon); float32x4_t r = vrsqrteq_f32(x); r *= vrsqrtsq_f32(x * r, r); r *= vrsqrtsq_f32(x * r, r); r; })"
