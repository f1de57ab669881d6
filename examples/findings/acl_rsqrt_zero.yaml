# Arm Compute Library 20.08, 24.11
# A Newton step multiplies 0 by infinity.
op: rsqrt
tests:
  - name: acl_rsqrt_zero
    inputs:
      input: {dtype: float32, shape: [4], data: [0, 1, 4, 16]}
