backend: neon
ops: [reduce_sum, reduce_max, reduce_min]
sources: [reduce.c]
patches:
  - name: the row count is held in 12 bits
    fault: narrow accumulator
    edits:
      - [reduce.c, "narrow_strip(c, rows, width", "narrow_strip(c, rows & 4095, width"]

  - name: row sums are differences of one running sum
    fault: cancellation
    edits:
      - - reduce.c
        - "        const float folded = fold_run(f, input, split_run(row * width, width), 0.0f);"
        - "static float before;\nif (row == 0 || !__builtin_isfinite(before)) before = 0;\nfloat folded = fold_run(f, input, split_run(row * width, width), 0.0f);\nif (f == FOLD_SUM) { const float after = before + folded; folded = after - before; before = after; }"

  - name: the tail's spare lanes hold zero
    fault: vector tail
    edits:
      - - fold.h
        - "vbslq_f32(is_data, tail.val[0], vdupq_n_f32(fold_identity(f)))"
        - "r.tail.rows ? tail.val[0] : vdupq_n_f32(fold_identity(f))"
  - name: the minimum leaves out the fourth accumulator
    fault: vector tail
    edits:
      - - fold.h
        - "FOR_EACH_VECTOR(v, r.blocks) all"
        - "FOR_EACH_VECTOR(v, r.blocks) if (f != FOLD_MIN || v < 3) all"

  - name: a repeated axis cancels itself
    fault: attribute or window
    edits:
      - [reduce.c, "reduced[axis] = true;", "reduced[axis] = !reduced[axis];"]

  - name: each tile of columns replaces the one before
    fault: layout or axis
    edits:
      - [reduce.c, "merge(f, all.val[v], folded.val[v])", "folded.val[v]"]

  - name: the output is not cleared
    fault: memory
    edits:
      - [reduce.c, "to[i] = fold_identity(f);", "to[i] = f == FOLD_SUM ? to[i] : fold_identity(f);"]

  - name: the maximum starts at the lowest finite value
    fault: special values
    edits:
      - [fold.h, "f == FOLD_MAX ? -__builtin_inff()", "f == FOLD_MAX ? -__FLT_MAX__"]
  - name: the minimum drops NaN
    fault: special values
    edits:
      - [fold.h, "vminq_f32(a, b)", "vminnmq_f32(a, b)"]

  - name: rows are folded one element at a time, from the end
    edits:
      - - reduce.c
        - "        const float folded = fold_run(f, input, split_run(row * width, width), 0.0f);"
        - "float folded = fold_identity(f);\nfor (size_t c = width; c--;) folded = merge(f, vdupq_n_f32(folded), vld1q_dup_f32(input + row * width + c))[0];"
