backend: neon
ops: [batch_matmul]
sources: [matrix_product.c, gemm.c, panels.c]
patches:
  - name: only one term follows the vectors of depth
    fault: vector tail
    edits:
      - - gemm.c
        - "for (; k < lhs.depth; k++) {\n            const float32x4x2_t w"
        - "if (k < lhs.depth) {\n            const float32x4x2_t w"

  - name: adj_x is ignored for square matrices
    fault: attribute or window
    edits:
      - [matrix_product.c, "if (args.adj_x) input", "if (args.adj_x && rows != depth) input"]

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
      - - ../common/layer_args.h
        - "return ((const float *)weights->data)[index];"
        - "return (__fp16)((const float *)weights->data)[index];"

  - name: rhs is packed again only when it moves on
    fault: state
    edits:
      - [matrix_product.c, "if (start != packed)", "if (packed == SIZE_MAX || start > packed)"]

  - name: products are rounded
    edits:
      - - gemm.c
        - "return (float32x4x2_t){{vfmaq_f32(sums.val[0], weights.val[0], vdupq_n_f32(x)),"
        - |-
          float32x4_t product = vmulq_n_f32(weights.val[0], x);
          __asm__("" : "+w"(product));
          return (float32x4x2_t){{vaddq_f32(sums.val[0], product),
