# The Newton step that refines the estimate multiplies 0 by infinity.
op: rsqrt
tests:
  - name: xnnpack_rsqrt_zero
    inputs:
      input: {dtype: float32, shape: [1], data: [0]}
