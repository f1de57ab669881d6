# Arm Compute Library 20.08
# A tensor of one row has no stride between rows, so the padding above and below is the row again.
op: average_pool_2d
tests:
  - name: acl_pool_one_row
    inputs:
      input: {dtype: float32, shape: [1, 1, 1, 3], data: [1, 1, 1]}
    attrs: {window: [3, 3], padding: same, layout: nchw}
    outputs:
      output: {data: [1, 1, 1]}
