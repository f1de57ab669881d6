# Arm Compute Library 20.08
# A float GEMM loads whole vectors of a bias for which it asked no padding.
op: fully_connected
tests:
  - name: acl_bias_overread
    inputs:
      input: {dtype: float32, shape: [2, 4], data: [1, 2, 3, 4, 5, 6, 7, 8]}
      weights: {dtype: float32, shape: [1, 4], data: [1, 1, 1, 1]}
      bias: {dtype: float32, shape: [1], data: [5]}
    outputs:
      output: {data: [15, 31]}
