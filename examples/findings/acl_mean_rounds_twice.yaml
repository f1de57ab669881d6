# Arm Compute Library 20.08, 24.11
# A quantised mean is brought to 8 bits after each axis.
op: mean
tests:
  - name: acl_mean_rounds_twice
    inputs:
      input: {dtype: qasymm8, shape: [2, 2], scale: 1, zero_point: 0, data: [0, 1, 1, 2]}
    attrs: {axes: [1, 0]}
    outputs:
      output: {data: [1]}
