# Arm Compute Library 24.11
# The scalar tail of a reduction along an outer axis keeps int32 in a float.
op: reduce_max
tests:
  - name: acl_int32_through_float
    inputs:
      input: {dtype: int32, shape: [2, 2], data: [16777217, 0, 0, 0]}
    attrs: {axes: [0]}
    outputs:
      output: {data: [16777217, 0]}
