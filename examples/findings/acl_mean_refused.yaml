# Arm Compute Library 20.08
# validate() loses count of the axes when the outermost length is 1.
op: mean
tests:
  - name: acl_mean_refused
    inputs:
      input: {dtype: float32, shape: [1, 2, 2], data: [1, 2, 3, 4]}
    attrs: {axes: [0, 2]}
    outputs:
      output: {data: [1.5, 3.5]}
