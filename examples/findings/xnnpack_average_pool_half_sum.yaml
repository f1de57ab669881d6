# The partial sum of a window with more than nine pixels is kept in float16, and overflows.
op: average_pool_2d
tests:
  - name: xnnpack_average_pool_half_sum
    inputs:
      input: {dtype: float16, shape: [1, 1, 10, 1], fill: {kind: constant, value: 40000}}
    attrs: {window: [1, 10]}
    outputs:
      output: {data: [40000]}
