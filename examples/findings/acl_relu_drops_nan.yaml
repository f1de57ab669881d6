# Arm Compute Library 20.08, 24.11
# The scalar tail turns a NaN into 0, though the vector loop keeps it.
op: relu
tests:
  - name: acl_relu_drops_nan
    inputs:
      input: {dtype: float32, shape: [5], data: [.nan, 1, 1, 1, .nan]}
