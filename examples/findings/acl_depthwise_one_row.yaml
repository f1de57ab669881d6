# Arm Compute Library 24.11
# A single row of one channel has no stride between rows, from which the kernel derives its end.
op: depthwise_conv_2d
tests:
  - name: acl_depthwise_one_row
    inputs:
      input: {dtype: qasymm8, shape: [1, 1, 1, 2], scale: 1, zero_point: 0, data: [0, 1]}
      filter: {dtype: qasymm8, shape: [1, 1, 1, 1], scale: 1, zero_point: 0, data: [100]}
    attrs: {layout: nchw}
    outputs:
      output: {data: [0, 100]}
