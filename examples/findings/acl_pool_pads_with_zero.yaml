# Arm Compute Library 24.11
# A quantised average counts padding as a stored 0, and not as the zero point.
op: average_pool_2d
tests:
  - name: acl_pool_pads_with_zero
    inputs:
      input: {dtype: qasymm8, shape: [1, 1, 1, 1], scale: 1, zero_point: 128, data: [128]}
    attrs: {layout: nchw, window: [1, 2], pads: [0, 1, 0, 0], count_include_pad: true}
    outputs:
      output: {data: [128]}
