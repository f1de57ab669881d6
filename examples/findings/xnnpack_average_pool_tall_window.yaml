# The middle window is taller than the image and covers all of it, but misses the second row.
op: average_pool_2d
tests:
  - name: xnnpack_average_pool_tall_window
    inputs:
      input: {dtype: float32, shape: [1, 7, 1, 1], data: [0, 1, 0, 0, 0, 0, 0]}
    attrs: {window: [9, 1], padding: same, strides: [3, 1]}
