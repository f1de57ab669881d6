backend: neon
ops: [batch_matmul]
sources: [matrix_product.c, gemm.c, gemm_dot.c, gemm_float.c, panels.c, copy.c]
patches:
  - name: only one term follows the vectors of depth
    fault: vector tail
    edits:
      - - gemm_float.c
        - "left = depth % LANES;"
        - "left = depth % LANES != 0;"

  - name: adj_x is ignored for square matrices
    fault: attribute or window
    edits:
      - [matrix_product.c, "if (args.adj_x) {", "if (args.adj_x && rows != depth) {"]

  - name: a broadcast operand's matrices are cycled through
    fault: layout or axis
    edits:
      - [../common/layer_args.c, "    return source;", "    return original % stride;"]
      - - ../common/layer_args.c
        - "size_t source = 0, stride = 1;"
        - "size_t source = 0, stride = 1, original = matrix;"

  - name: rhs is rounded to float16
    fault: low precision
    edits:
      - - panels.c
        - "to[k][lane] = from[k * m.term_stride];"
        - "to[k][lane] = (__fp16)from[k * m.term_stride];"

  - name: rhs is packed again only when it moves on
    fault: state
    edits:
      - [matrix_product.c, "if (start != packed)", "if (packed == SIZE_MAX || start > packed)"]

  - name: a signed rhs is taken to be symmetric
    fault: quantisation
    edits:
      - - gemm_dot.c
        - "weight_zero = signed_zero(p->l->weights);"
        - "weight_zero = flip ? signed_zero(p->l->weights) : 0;"

  - name: products are rounded
    edits:
      - - gemm_float.c
        - "sums.val[0] = multiply_add_lanes(sums.val[0], w.val[0], vdupq_n_f32(x), lanes);"
        - |-
          float32x4_t product = vmulq_n_f32(w.val[0], x);
          __asm__("" : "+w"(product));
          sums.val[0] = vaddq_f32(sums.val[0], product);
