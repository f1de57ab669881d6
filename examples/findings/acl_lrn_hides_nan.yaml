# Arm Compute Library 20.08, 24.11
# The vector logarithm reads a NaN as a large number.
op: local_response_norm
tests:
  - name: acl_lrn_hides_nan
    inputs:
      input: {dtype: float32, shape: [1, 1, 1, 8], data: [1, 1, 1, .nan, 1, 1, 1, 1]}
    attrs: {size: 3}
