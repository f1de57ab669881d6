# Arm Compute Library 20.08, 24.11
# The variance is E[x²] − E[x]², which cancels and can come out negative.
op: instance_norm
tests:
  - name: acl_instance_norm_variance
    inputs:
      input: {dtype: float32, shape: [1, 1, 2, 1], data: [10000, 10001]}
    attrs: {epsilon: 1.0e-5}
    outputs:
      output: {data: [-0.99998, 0.99998]}
