backend: neon
ops: [grouped_conv_2d, transpose_conv_2d]
sources: [convolution.c, gemm.c, gemm_dot.c, gemm_float.c, panels.c, copy.c]
patches:
  - name: every group takes the first group's biases and scales
    fault: layout or axis
    edits:
      - [panels.c, "group * p->group_channels + c, lanes)", "c, lanes)"]
  - name: the odd pixel of a transposed same padding goes first
    fault: attribute or window
    edits:
      - [../common/image_args.c, "(whole - actual) / 2", "(whole - actual + 1) / 2"]
  - name: a transposed filter ignores its dilation
    fault: attribute or window
    edits:
      - [../common/image_args.c, "offset = t * s->dilation;", "offset = t;"]
