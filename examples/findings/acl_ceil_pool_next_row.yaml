# Arm Compute Library 20.08
# The general NCHW kernel asks for no border where a window hangs over the right edge, and reads the next row.
op: max_pool_2d
tests:
  - name: acl_ceil_pool_next_row
    inputs:
      input: {dtype: float32, shape: [1, 1, 3, 3], data: [1, 2, 3, 9, 9, 9, 4, 5, 6]}
    attrs: {layout: nchw, window: [1, 2], strides: [2, 2], padding: ceil}
