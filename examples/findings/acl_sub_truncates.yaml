# Arm Compute Library 20.08
# The loop that broadcasts rounds under `#ifdef __aarch64_`, which lacks its last underscore.
op: sub
tests:
  - name: acl_sub_truncates
    inputs:
      lhs: {dtype: qasymm8, shape: [1], scale: 0.013, zero_point: 0, data: [1]}
      rhs: {shape: [16], fill: {kind: constant, value: 0}}
