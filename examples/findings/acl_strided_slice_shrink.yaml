# Arm Compute Library 20.08, 24.11
# After a dropped axis, the output's shape is computed with the stride of the wrong axis.
op: strided_slice
tests:
  - name: acl_strided_slice_shrink
    inputs:
      input: {dtype: float32, shape: [4, 2], data: [1, 2, 3, 4, 5, 6, 7, 8]}
    attrs: {begin: [0, 0], end: [4, 1], strides: [2, 1], shrink_axis_mask: 2}
