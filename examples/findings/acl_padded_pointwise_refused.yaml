# Arm Compute Library 20.08, 24.11
# A 1×1 NHWC convolution takes a shortcut that has no room for padding.
op: conv_2d
tests:
  - name: acl_padded_pointwise_refused
    inputs:
      input: {dtype: float32, shape: [1, 1, 1, 1], data: [3]}
      filter: {dtype: float32, shape: [1, 1, 1, 1], data: [2]}
    attrs: {pads: [0, 1, 0, 0]}
    outputs:
      output: {data: [0, 6]}
