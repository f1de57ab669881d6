# Arm Compute Library 20.08, 24.11
# The vector logarithm's polynomial is off by up to 7e-6.
op: local_response_norm
tests:
  - name: acl_lrn_precision
    inputs:
      input: {dtype: float32, shape: [1, 1, 1, 8], data: [1, 1, 1, 1, 1, 1, 1, 1]}
    attrs: {size: 1, alpha: 0.99, beta: 2}
