# The maximum starts from the lowest finite number.
op: max_pool_2d
tests:
  - name: onnxruntime_pool_of_minus_infinity
    inputs:
      input: {dtype: float32, shape: [1, 1, 1, 1], data: [-inf]}
    attrs: {window: [1, 1]}
    outputs:
      output: {data: [-inf]}
