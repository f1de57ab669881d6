# The square root of a value near the largest float32 is half as large again as it should be.
op: sqrt
tests:
  - name: xnnpack_sqrt_large
    inputs:
      input: {dtype: float32, shape: [1], data: [3.0e+38]}
