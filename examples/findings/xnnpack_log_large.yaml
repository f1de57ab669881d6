# The kernel multiplies by the root of 2 before it takes the exponent, and that overflows.
op: log
tests:
  - name: xnnpack_log_large
    inputs:
      input: {dtype: float32, data: [3.0e+38]}
