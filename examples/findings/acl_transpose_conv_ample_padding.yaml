# Arm Compute Library 20.08, 24.11
# Padding as large as the filter makes an unsigned margin negative.
op: transpose_conv_2d
tests:
  - name: acl_transpose_conv_ample_padding
    inputs:
      input: {dtype: float32, shape: [1, 1, 3, 3], data: [1, 2, 3, 4, 5, 6, 7, 8, 9]}
      filter: {shape: [1, 2, 2, 1], data: [1, 1, 1, 1], constant: true}
    attrs: {layout: nchw, padding: explicit, pads: [0, 0, 0, 2]}
