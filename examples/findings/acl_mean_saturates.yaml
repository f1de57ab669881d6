# Arm Compute Library 24.11
# The mean along the first axis is stored with the output's scale, where it may not fit.
op: mean
tests:
  - name: acl_mean_saturates
    inputs:
      input: {dtype: qasymm8, shape: [2, 2], scale: 1, zero_point: 0, data: [200, 0, 200, 0]}
    attrs: {axes: [0, 1]}
    outputs:
      output: {scale: 0.5, zero_point: 0, data: [200]}
